package cli

import "github.com/spf13/cobra"

func addCommands(_ *call) []*cobra.Command { return nil }
