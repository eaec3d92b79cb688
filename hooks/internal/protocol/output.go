package protocol

import (
	"fmt"
	"os"
)

// largestOutput is the most that a hook reads of a host's output file. Beyond it, the host's own cut stands.
const largestOutput = 64 << 20

// ReadOutput reads the file in which a host saved a command's full output.
func ReadOutput(path string) ([]byte, error) {
	file, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !file.Mode().IsRegular() || file.Size() > largestOutput {
		return nil, fmt.Errorf("%s is not a file of at most %d MiB", path, largestOutput>>20)
	}
	return os.ReadFile(path)
}
