package cli

import "github.com/spf13/cobra"

func operationCommands(_ *call) []*cobra.Command { return nil }
