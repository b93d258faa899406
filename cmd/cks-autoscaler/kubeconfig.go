package main

import (
	"errors"
	"fmt"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// kubeConfig looks where kubectl does: the given file, $KUBECONFIG,
// ~/.kube/config, and last the pod's own ServiceAccount.
func kubeConfig(path string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = path, nil
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no kubeconfig was found and this is not a pod; pass --kubeconfig or set KUBECONFIG")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.UserAgent = "cks-autoscaler/" + currentVersion()
	// The default of 5 a second would take minutes to patch a large cluster, and
	// doctor makes a request for each permission and HorizontalPodAutoscaler.
	config.QPS, config.Burst = 100, 200
	return config, nil
}
