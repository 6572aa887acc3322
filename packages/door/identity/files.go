package identity

import (
	"os"
	"path/filepath"
)

// The names of an identity's files in a folder.
const (
	CAFile   = "ca.pem"
	CertFile = "cert.pem"
	KeyFile  = "key.pem"
)

func (p *PEM) files() map[string]*string {
	return map[string]*string{CAFile: &p.CA, CertFile: &p.Cert, KeyFile: &p.Key}
}

// ReadDir reads the identity that a folder holds.
func ReadDir(dir string) (PEM, error) {
	var p PEM
	for name, text := range p.files() {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return PEM{}, err
		}
		*text = string(data)
	}
	return p, nil
}

// WriteDir writes the identity to a folder, in files that only the caller can read.
func (p PEM) WriteDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, text := range p.files() {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(*text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
