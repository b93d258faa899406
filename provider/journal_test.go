package provider

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

// storedJournals are what releases have written. They are never edited: a new
// format gets files of its own.
func storedJournals(t testing.TB) map[string]string {
	paths, err := filepath.Glob("testdata/journal-*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no stored journals (error: %v)", err)
	}
	journals := map[string]string{}
	for _, path := range paths {
		var compact bytes.Buffer
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Compact(&compact, data)
		}
		if err != nil {
			t.Fatal(err)
		}
		journals[path] = compact.String()
	}
	return journals
}

func TestEveryStoredJournalOpensWhole(t *testing.T) {
	for path, data := range storedJournals(t) {
		j, err := parseJournal(data)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		if again, err := j.encode(); err != nil || again != data {
			t.Errorf("%s was\n%s\nand is written back as\n%s (error: %v)", path, data, again, err)
		}
	}
}

// An older release refuses a field that it does not know, so a new one needs a new format.
func TestEveryFieldOfTheJournalIsInAStoredOne(t *testing.T) {
	var all strings.Builder
	for _, data := range storedJournals(t) {
		all.WriteString(data)
	}
	var visit func(reflect.Type)
	visit = func(kind reflect.Type) {
		for kind.Kind() == reflect.Slice || kind.Kind() == reflect.Pointer {
			kind = kind.Elem()
		}
		if kind.Kind() != reflect.Struct || kind == reflect.TypeFor[time.Time]() {
			return
		}
		for field := range kind.Fields() {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); !strings.Contains(all.String(), `"`+name+`":`) {
				t.Errorf("no stored journal has %s.%s", kind.Name(), field.Name)
			}
			visit(field.Type)
		}
	}
	visit(reflect.TypeFor[journal]())
}

func TestTheFullestJournalFitsAConfigMap(t *testing.T) {
	s := &state{now: time.Now()}
	s.journal = newJournal(s.now)
	s.journal.addPlaceholders(maxPlaceholders, s.now)
	s.fail(s.journal.live(), Failure{Code: codeJobFailed, Message: strings.Repeat("x", 2000)})
	s.journal.Job = &job{}
	for range 10_000 {
		s.journal.Job.Before = append(s.journal.Job.Before, someVM)
	}
	if data, err := s.journal.encode(); err != nil || len(data) > 1<<20 {
		t.Errorf("%d bytes (error: %v)", len(data), err)
	}
}

func FuzzJournal(f *testing.F) {
	for _, data := range storedJournals(f) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data string) {
		j, err := parseJournal(data)
		if err != nil {
			return
		}
		if j.Job != nil {
			if r := j.Job.request(j.Cluster); (r.Size > j.Job.FromSize) == (len(r.NodeIDs) > 0) {
				t.Fatalf("%+v neither only grows nor only removes by id", r)
			}
		}
		j.unordered()
		written, err := j.encode()
		if err == nil {
			_, err = parseJournal(written)
		}
		if err != nil {
			t.Fatalf("what was read cannot be written and read again: %v", err)
		}
	})
}
