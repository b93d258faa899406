package doctor

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAListIsReadWholeOrNotAtAll(t *testing.T) {
	const failed = -1
	for reply, want := range map[string]int{
		`{"kind":"List","metadata":{"items":[9]},"items":[1,2],"more":true}`: 3,
		`{"items":null}`:  0,
		`{}`:              0,
		`{"items":[1,2`:   failed,
		`{"items":["a"]}`: failed,
		`{"kind":"List"`:  failed,
		`[1]`:             failed,
		``:                failed,
	} {
		got := 0
		if eachItem(json.NewDecoder(strings.NewReader(reply)), func(n int) { got += n }) != nil {
			got = failed
		}
		if got != want {
			t.Errorf("%s: got %d, want %d", reply, got, want)
		}
	}
}
