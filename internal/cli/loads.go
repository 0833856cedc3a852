package cli

import "github.com/spf13/cobra"

func loadsCommands(_ *call) []*cobra.Command { return nil }
