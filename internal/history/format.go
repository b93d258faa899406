package history

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	format = 1
	// mostBytes leaves room in a ConfigMap's 1 MiB.
	mostBytes    = 900 << 10
	mostUnpacked = 32 << 20
)

type document struct {
	Format int `json:"version"`
	History
}

// Encode returns gzipped JSON, without as many of the oldest entries as it takes to fit.
func Encode(h History) ([]byte, error) {
	for {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		if err := errors.Join(json.NewEncoder(w).Encode(document{format, h}), w.Close()); err != nil {
			return nil, err
		}
		if packed.Len() <= mostBytes || len(h.Entries) == 0 {
			return packed.Bytes(), nil
		}
		h.Entries = h.Entries[len(h.Entries)/10+1:]
	}
}

// Parse takes no data for an empty history.
func Parse(data []byte) (History, error) {
	if len(data) == 0 {
		return History{}, nil
	}
	var d document
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		err = json.NewDecoder(io.LimitReader(r, mostUnpacked)).Decode(&d)
	}
	switch {
	case d.Format > format:
		return History{}, fmt.Errorf("it has format version %d, from a newer release; this one reads version %d", d.Format, format)
	case err != nil:
		return History{}, fmt.Errorf("it is damaged: %w", err)
	case d.Format != format:
		return History{}, errors.New("it has no valid format version")
	}
	return d.History, nil
}
