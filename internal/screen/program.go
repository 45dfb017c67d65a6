package screen

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Program is the path of a built headroom binary.
type Program string

// Build compiles headroom into dir. The working directory must be inside the module.
func Build(dir string) (Program, error) {
	path := filepath.Join(dir, "headroom")
	if out, err := exec.Command("go", "build", "-o", path, "github.com/headroom/headroom").CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, out)
	}
	return Program(path), nil
}

// Command prepares a run that has home as its working and home folder. It inherits no
// variable but PATH, so the keys, rules and state of whoever runs it are out of its reach.
func (p Program) Command(home string, args ...string) *exec.Cmd {
	cmd := exec.Command(string(p), args...)
	cmd.Dir = home
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LANG=C.UTF-8", "TERM=xterm-256color", "COLORTERM=truecolor"}
	return cmd
}
