package task

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// exempt are this package and the folders of programs that are not shipped.
var exempt = []string{"task", "bench", "trainer", "scripts", "testdata"}

// Wherever shipped code starts a goroutine without a Group, a comment just above must say what becomes of a panic.
func TestEveryGoroutineAccountsForItsPanics(t *testing.T) {
	files := 0
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(exempt, entry.Name()):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			files++
			return checkFile(t, path)
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}

func checkFile(t *testing.T, path string) error {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return err
	}
	explained := map[int]bool{}
	for _, comment := range file.Comments {
		explained[positions.Position(comment.End()).Line+1] = strings.Contains(comment.Text(), "panic")
	}
	for node := range ast.Preorder(file) {
		at := positions.Position(node.Pos())
		if startsGoroutines(node) && !explained[at.Line] {
			t.Errorf("%s: use task.Group, or say in a comment above why no panic can escape", at)
		}
	}
	return nil
}

func startsGoroutines(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.GoStmt:
		return true
	case *ast.SelectorExpr:
		starters := []string{"sync.WaitGroup", "errgroup.Group", "errgroup.WithContext", "time.AfterFunc"}
		return slices.Contains(starters, types.ExprString(node))
	}
	return false
}
