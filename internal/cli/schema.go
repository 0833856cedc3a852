package cli

import "github.com/spf13/cobra"

func schemaCommands(_ *call) []*cobra.Command { return nil }
