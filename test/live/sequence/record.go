package sequence

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"sigs.k8s.io/yaml"
)

// Record is what one real release made of the table.
type Record struct {
	Release   string               `json:"release"`
	Sequences map[string][]Outcome `json:"sequences"`
}

// ReadRecord reads a file that Store wrote.
func ReadRecord(path string) (record Record, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = yaml.UnmarshalStrict(data, &record)
	}
	return record, err
}

// Store puts one sequence's outcomes into the release's record in dir. It is not
// for concurrent use.
func Store(dir, release, sequence string, outcomes []Outcome) error {
	path := filepath.Join(dir, release+".yaml")
	record, err := ReadRecord(path)
	if errors.Is(err, fs.ErrNotExist) {
		record = Record{Release: release, Sequences: map[string][]Outcome{}}
	} else if err != nil {
		return err
	}
	record.Sequences[sequence] = outcomes
	data, err := yaml.Marshal(record)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
