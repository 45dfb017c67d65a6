package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/headroom/headroom/limiter"
)

const (
	formatVersion = 1
	maxFileBytes  = 64 << 20 // far above what the largest rules file can give rise to
)

// content is the state file.
type content struct {
	Version     int           `json:"version"`
	Engine      limiter.State `json:"engine"`
	InactiveAds []string      `json:"inactive_ads,omitempty"`
}

var errNewer = errors.New("it was written by a newer Headroom and may hold a ban; upgrade, or move the file away")

func decode(r io.Reader) (content, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxFileBytes))
	if err != nil {
		return content{}, err
	}
	var head struct{ Version int } // read alone, since a newer file may differ in all else
	switch err := json.Unmarshal(data, &head); {
	case err != nil:
		return content{}, err
	case head.Version > formatVersion:
		return content{}, errNewer
	case head.Version != formatVersion:
		return content{}, errors.New("it has no version")
	}
	var c content
	if err := json.Unmarshal(data, &c); err != nil {
		return content{}, err
	}
	return c, nil
}

func load(path string) (content, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return content{}, nil
	} else if err != nil {
		return content{}, err
	}
	defer file.Close()
	return decode(file)
}

// replace swaps the file for a new one that is whole on disk. The lock makes one fixed temporary
// name safe, and with it no number of crashes can litter the folder.
func replace(path string, data []byte) error {
	temporary := path + ".tmp"
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}
