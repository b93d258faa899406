package doctor

import (
	"context"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// scalable is a kind whose replicas an HPA can set.
type scalable struct {
	kind     string
	resource schema.GroupVersionResource
}

// scalableKinds lists them, each group's preferred version first.
func scalableKinds(ctx context.Context, k kube) ([]scalable, error) {
	var served metav1.APIGroupList
	if err := k.getJSON(ctx, &served, "/apis"); err != nil {
		return nil, reading("discover the served APIs", err)
	}
	versions := []schema.GroupVersion{{Version: "v1"}}
	for _, group := range served.Groups {
		for _, v := range group.Versions {
			versions = append(versions, schema.GroupVersion{Group: group.Name, Version: v.Version})
		}
	}
	kinds := make([][]scalable, len(versions))
	var reads sync.WaitGroup
	for i, version := range versions {
		reads.Go(func() { kinds[i] = scalableIn(ctx, k, version) })
	}
	reads.Wait()
	return slices.Concat(kinds...), reading("discover the served APIs", ctx.Err())
}

func scalableIn(ctx context.Context, k kube, version schema.GroupVersion) (kinds []scalable) {
	root := "/apis"
	if version.Group == "" {
		root = "/api"
	}
	var list metav1.APIResourceList
	// An aggregated API that is down, as metrics may be, hides only itself.
	if k.getJSON(ctx, &list, root, version.String()) != nil {
		return nil
	}
	for _, r := range list.APIResources {
		if slices.ContainsFunc(list.APIResources, func(sub metav1.APIResource) bool { return sub.Name == r.Name+"/scale" }) {
			kinds = append(kinds, scalable{r.Kind, version.WithResource(r.Name)})
		}
	}
	return kinds
}
