package cli

import "github.com/spf13/cobra"

func docsCommands(_ *call) []*cobra.Command { return nil }
