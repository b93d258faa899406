package doctor

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

var onePod = resource.MustParse("1")

// amount is in the scheduler's units: thousandths of a CPU, and whole units of
// every other resource.
type amount struct {
	resource corev1.ResourceName
	units    int64
}

func (a amount) String() string {
	switch {
	case a.resource == corev1.ResourceCPU:
		return resource.NewMilliQuantity(a.units, resource.DecimalSI).String()
	case a.resource == corev1.ResourceMemory || a.resource == corev1.ResourceEphemeralStorage || strings.HasPrefix(string(a.resource), corev1.ResourceHugePagesPrefix):
		return resource.NewQuantity(a.units, resource.BinarySI).String()
	}
	return resource.NewQuantity(a.units, resource.DecimalSI).String()
}

// amounts is a ResourceList without the cost of a map, sorted and without zeros.
type amounts []amount

func amountsOf(list corev1.ResourceList) amounts {
	all := make(amounts, 0, len(list))
	for _, name := range resourceNames(list) {
		quantity := list[name]
		units := quantity.Value()
		if name == corev1.ResourceCPU {
			units = quantity.MilliValue()
		}
		if units != 0 {
			all = append(all, amount{name, units})
		}
	}
	return all
}

func (all amounts) of(name corev1.ResourceName) int64 {
	for _, a := range all {
		if a.resource == name {
			return a.units
		}
	}
	return 0
}

func resourceNames(list corev1.ResourceList) []corev1.ResourceName {
	return slices.Sorted(maps.Keys(list))
}
