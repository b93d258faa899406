package cloudstack

import "testing"

func TestRootDiskIsRoundedUpAndZeroWhenUnlisted(t *testing.T) {
	for body, want := range map[string]int{
		`{"count":1,"volume":[{"size":8589934592}]}`: 8,
		`{"count":1,"volume":[{"size":8589934593}]}`: 9,
		`{"count":1,"volume":[{"id":"a"}]}`:          0,
		`{}`:                                         0,
	} {
		c, s := scripted(t, result(listVolumes, body))
		if got, err := c.RootDiskGiB(t.Context(), Cluster{ProjectID: projectID}, "vm"); got != want || err != nil {
			t.Errorf("%s: got %d, %v, want %d", body, got, err, want)
		}
		if form := s.calls[0].form; form.Get("virtualmachineid") != "vm" || form.Get("type") != "ROOT" || form.Get("projectid") != projectID {
			t.Errorf("sent %v", form)
		}
	}
}
