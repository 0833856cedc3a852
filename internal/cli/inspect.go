package cli

import "github.com/spf13/cobra"

func inspectCommands(_ *call) []*cobra.Command { return nil }
