package nodes

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/cks-autoscaler/cks-autoscaler/internal/kubeapi"
	"github.com/cks-autoscaler/cks-autoscaler/internal/names"
	"github.com/cks-autoscaler/cks-autoscaler/provider"
)

const (
	statusName = names.StatusConfigMap
	statusKey  = "status.json"
	// A ConfigMap holds 1 MiB, and these keep the status well within it.
	statusWorkers = 1000
	statusOthers  = 200
)

func (c *Client) PublishStatus(ctx context.Context, s provider.Status) error {
	data, err := json.Marshal(abridge(s))
	if err != nil {
		return err
	}
	configMaps, status := c.api.ConfigMaps(c.namespace), configMap(statusName, statusKey, string(data))
	_, err = configMaps.Update(ctx, status, metav1.UpdateOptions{FieldManager: component})
	if apierrors.IsNotFound(err) {
		_, err = configMaps.Create(ctx, status, metav1.CreateOptions{FieldManager: component})
	}
	return err
}

// abridge leaves out the workers that are simply Ready before any other.
func abridge(s provider.Status) provider.Status {
	s.Strangers = s.Strangers[:min(len(s.Strangers), statusOthers)]
	s.Placeholders = s.Placeholders[:min(len(s.Placeholders), statusOthers)]
	if len(s.Workers) <= statusWorkers {
		return s
	}
	var notable, plain []provider.WorkerStatus
	for _, w := range s.Workers {
		if w.State == provider.WorkerReady && w.Note == "" {
			plain = append(plain, w)
		} else {
			notable = append(notable, w)
		}
	}
	s.WorkersOmitted, s.Workers = len(s.Workers)-statusWorkers, slices.Concat(notable, plain)[:statusWorkers]
	return s
}

// ReadStatus returns what the provider in a namespace last published. The error
// of the API server is wrapped, so its kind can be tested.
func ReadStatus(ctx context.Context, config *rest.Config, namespace string) (provider.Status, error) {
	api, err := kubeapi.New(config)
	if err != nil {
		return provider.Status{}, err
	}
	var s provider.Status
	stored, err := api.ConfigMaps(namespace).Get(ctx, statusName, metav1.GetOptions{})
	if err == nil {
		err = json.Unmarshal([]byte(stored.Data[statusKey]), &s)
	}
	if err != nil {
		return provider.Status{}, fmt.Errorf("reading ConfigMap %s/%s: %w", namespace, statusName, err)
	}
	return s, nil
}
