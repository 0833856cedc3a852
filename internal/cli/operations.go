package cli

import "github.com/spf13/cobra"

func operationCommands(c *call) []*cobra.Command {
	return []*cobra.Command{serveCommand(c), watchCommand(c)}
}
