package promises

import (
	"fmt"
	"regexp"
	"testing"
)

// index matches a position in the path of a leaf.
var index = regexp.MustCompile(`\[\d+\]`)

// leaves returns every scalar of a JSON document by its path, as in
// .workers[0].node. It uses none of the product's types, which would drop a
// field that they have lost.
func leaves(t *testing.T, document string) map[string]any {
	t.Helper()
	found := map[string]any{}
	var visit func(string, any)
	visit = func(path string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for key, member := range value {
				visit(path+"."+key, member)
			}
		case []any:
			for i, element := range value {
				visit(fmt.Sprintf("%s[%d]", path, i), element)
			}
		default:
			found[path] = value
		}
	}
	visit("", decode[any](t, document))
	return found
}
