package cli

import "github.com/spf13/cobra"

func subjectCommands(_ *call) []*cobra.Command { return nil }
