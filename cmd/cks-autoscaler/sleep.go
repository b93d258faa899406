package main

import "github.com/spf13/cobra"

// newSleepCommand is what the pods that hold headroom run. The image has no other program.
func newSleepCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "sleep",
		Short:  "Do nothing until SIGTERM",
		Hidden: true,
		Args:   cobra.NoArgs,
		Run:    func(cmd *cobra.Command, _ []string) { <-cmd.Context().Done() },
	}
}
