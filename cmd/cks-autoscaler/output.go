package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cks-autoscaler/cks-autoscaler/internal/terminal"
)

// outputFlag chooses between text and JSON.
type outputFlag struct{ output string }

func (f *outputFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.output, "output", "o", "text", "`FORMAT`: text or json")
}

func (f *outputFlag) json() bool { return f.output == "json" }

func (f *outputFlag) validate() error {
	if f.output != "text" && !f.json() {
		return fmt.Errorf("--output must be text or json, not %q", f.output)
	}
	return nil
}

// reportFlags are those of a command that reads Kubernetes and prints a report.
type reportFlags struct {
	kubeFlags
	outputFlag
}

func (f *reportFlags) register(cmd *cobra.Command) {
	f.kubeFlags.register(cmd)
	f.outputFlag.register(cmd)
}

func (f *reportFlags) validate() error {
	return errors.Join(f.outputFlag.validate(), f.kubeFlags.validate())
}

func writeJSON[Report any](out io.Writer, report Report) error {
	encoder := json.NewEncoder(terminal.EscapeJSON(out))
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}
