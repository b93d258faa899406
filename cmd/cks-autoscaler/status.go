package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/cks-autoscaler/cks-autoscaler/internal/status"
	"github.com/cks-autoscaler/cks-autoscaler/internal/terminal"
	"github.com/cks-autoscaler/cks-autoscaler/provider"
	"github.com/cks-autoscaler/cks-autoscaler/provider/nodes"
)

const statusTimeout = 10 * time.Second

func newStatusCommand() *cobra.Command {
	var (
		report reportFlags
		watch  bool
	)
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show the limits, the workers, the job and any shut gate",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := report.validate(); err != nil {
				return usageError{err}
			}
			config, err := report.config()
			if err != nil {
				return err
			}
			view := status.View{
				Read: func(ctx context.Context) (provider.Status, error) { return readStatus(ctx, config, report.namespace) },
				Out:  cmd.OutOrStdout(), Errors: cmd.ErrOrStderr(), Screen: terminal.Detect(cmd.OutOrStdout()), JSON: report.json(),
			}
			if watch {
				return view.Watch(cmd.Context())
			}
			return view.Show(cmd.Context())
		},
	}
	report.register(cmd)
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "keep showing it; as JSON, one line for each change")
	return cmd
}

func readStatus(ctx context.Context, config *rest.Config, namespace string) (provider.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	s, err := nodes.ReadStatus(ctx, config, namespace)
	if apierrors.IsNotFound(err) {
		return s, fmt.Errorf("no provider has reported in namespace %s; pass --namespace, or run `cks-autoscaler doctor`", namespace)
	}
	return s, err
}
