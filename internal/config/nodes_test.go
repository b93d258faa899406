package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestNodesGivesLimitsAndAnOptionalCluster(t *testing.T) {
	for value, want := range map[string]Nodes{
		"1:10": {1, 10, ""}, "3:3:": {3, 3, ""}, " 2 : 5 :" + strings.ToUpper(testProject): {2, 5, testProject},
	} {
		if got, err := ParseNodes(value); err != nil || got != want {
			t.Errorf("%q: got %v, %v, want %v", value, got, err, want)
		}
	}
}

func TestAWrongNodesValueNamesEveryFault(t *testing.T) {
	for value, wants := range map[string][]string{
		"":                         {"MIN:MAX"},
		"1:2:3:4":                  {"MIN:MAX"},
		"5:2":                      {"maximum 2 is below the minimum 5"},
		"0:x:web":                  {"cannot scale to zero", "maximum must be a whole number", "UUID"},
		"1.5:99999999999":          {"minimum must be a whole number", "maximum must be a whole number"},
		"<min>:<max>:<cluster-id>": {`"<min>" was not replaced`, `"<max>" was not`, `"<cluster-id>" was not`},
		"1:$(MAX)":                 {`"$(MAX)" was not replaced`},
	} {
		_, err := ParseNodes(value)
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", value, err, want)
			}
		}
	}
}

func FuzzNodes(f *testing.F) {
	for _, seed := range []string{"1:10", "2:5:" + testProject, "<min>:<max>:<cluster-id>"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		got, err := ParseNodes(value)
		if err != nil {
			return
		}
		again, err := ParseNodes(fmt.Sprintf("%d:%d:%s", got.Min, got.Max, got.ClusterID))
		if err != nil || again != got || got.Min < 1 || got.Max < got.Min {
			t.Errorf("%q gave %v, and that %v, %v", value, got, again, err)
		}
	})
}
