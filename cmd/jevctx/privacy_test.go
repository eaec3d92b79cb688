package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/jevctx/jevctx/branch/transcript/transcripttest"
	"github.com/jevctx/jevctx/judge/jev"
	"github.com/jevctx/jevctx/judge/jev/jevtest"
)

func TestNothingIsSentUntilJevIsChosen(t *testing.T) {
	u := newJevUser(t)
	u.work("Tidy the docs", 8)
	for _, command := range []string{
		"import s.jsonl --branch s", "judge s", "judge s --again", "judge s --preview --judge jev", "render s --update",
		"prune s.jsonl --task docs", "skills search docs", "diff s", "log s", "status s",
		"config judge jev", "import . --store bulk", "render s --update", "render s --threshold 0.5", "diff s", "status s",
		"import s.jsonl --mode off", "import s.jsonl --judge none", "config judge local",
	} {
		if u.run(command); len(u.server.Requests()) > 0 {
			t.Fatalf("%s made a request", command)
		}
	}
	u.expect(u.out("status s"), "TYPESAFE_API_KEY is set but not in use", "jevctx login", "!"+jevtest.Key)
	if len(u.asked("import . --store chosen --judge jev")) == 0 {
		t.Error("a folder was not judged on the word of the flag")
	}
}

func TestAFolderNamesAFailureOnce(t *testing.T) {
	u := newJevUser(t)
	u.server.Fail(jevtest.BadKey)
	for _, id := range []string{"one", "two", "three"} {
		u.session = transcripttest.New(transcripttest.Options{Dialect: transcripttest.Pi, ID: id})
		u.work("Tidy "+id, 7)
		if err := os.Rename(filepath.Join(u.home, "s.jsonl"), filepath.Join(u.home, id+".jsonl")); err != nil {
			t.Fatal(err)
		}
	}
	if _, stderr := u.run("import . --judge jev"); strings.Count(stderr, "the key was refused") != 1 {
		t.Errorf("the cause is not named once:\n%s", stderr)
	}
}

func TestSecretsStayHereAndThePreviewIsExact(t *testing.T) {
	u := newJevUser(t)
	u.session.Prompt("Log in as bo@example.com, password: hunter2")
	u.session.Reply("I will use the card 4111 1111 1111 1111.", transcripttest.Call{
		Tool:      "fetch",
		Arguments: map[string]any{"options": map[string]any{"headers": map[string]any{"Authorization": "Bearer made-up-bearer"}}},
		Result:    "//registry.example.org/:_authToken=made-up-token\n" + noise("npmrc", 30) + jevtest.Key,
	})
	u.turn("go on")
	u.run("import s.jsonl --branch s")
	preview := u.out("judge s --preview --buffer 0")
	u.run("judge s --judge jev --buffer 0")
	if u.server.Sent() != preview {
		t.Errorf("the preview was\n%s\nbut this was sent:\n%s", preview, u.server.Sent())
	}
	u.expect(preview, "npmrc", "[REDACTED]", "!bo@", "!hunter2", "!4111", "!made-up")

	u.run("fsck")
	u.run("restore --all --branch s")
	u.expect(u.out(renderText), "made-up-token", "made-up-bearer")
	if u.out("export s") != string(u.session.Bytes()) {
		t.Error("the stored transcript differs from the original")
	}
}

func TestAProjectCannotChooseForAHook(t *testing.T) {
	u := newJevUser(t)
	u.work("Tidy the docs", 8)
	project := jevtest.New(t)
	u.run("import s.jsonl --branch s")
	afterTurn := func() {
		t.Helper()
		if _, stderr, err := u.try(`{"event":"judge","name":"s"}`, "hook pi"); err != nil {
			t.Fatal(err, stderr)
		}
	}
	user := u.env
	hostile := slices.Concat(user, project.Env(), []string{"JEVCTX_JUDGE=jev", "JEVCTX_JEV_URL=" + project.URL})
	u.env = hostile
	afterTurn()
	u.env = user
	u.run("login")
	u.env = hostile
	afterTurn()
	if len(project.Requests()) > 0 || !strings.Contains(u.server.Sent(), tagOf(0)) {
		t.Errorf("the project's server got %d requests, and the user's %d", len(project.Requests()), len(u.server.Requests()))
	}
}

func TestAStoredOutputIsPrivateAndCanBePurged(t *testing.T) {
	u := newJevUser(t)
	log := strings.Repeat("2026-01-01 12:00:00 INFO fetching\n", 400)
	stdout, stderr, err := u.try(log+"2026-01-01 12:00:01 INFO API_TOKEN=made-up-token\n"+log, "prune")
	id := regexp.MustCompile(`jevctx show (\w+)`).FindStringSubmatch(stdout + stderr)
	if err != nil || id == nil {
		t.Fatalf("prune gave %v:\n%s%s", err, stdout, stderr)
	}
	u.expect(u.out("show "+id[1]), "made-up-token")
	u.checkPrivate()
	u.run("gc --forget " + id[1])
	if _, _, err := u.try("", "show "+id[1]); err == nil || u.filesWith("made-up-token") != nil {
		t.Error("the output is still there")
	}
}

// checkPrivate fails if another user could open a folder or a file that holds the store or the key.
func (u *jevUser) checkPrivate() {
	_ = filepath.Walk(u.home, func(path string, info fs.FileInfo, _ error) error {
		if name := info.Name(); (name == "login.json" || name == "store") && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			u.Errorf("%s has the mode %v", path, info.Mode())
		}
		return nil
	})
}

func TestLogin(t *testing.T) {
	u := newJevUser(t)
	u.score(nil, 0.5)
	u.env = append(u.env, jev.KeyVariable+"=", jev.URLVariable+"=")
	login := "login --url " + u.server.URL
	for key, cause := range map[string]string{"a-wrong-key": "the key was refused", "": "no API key", "two words": "holds a space"} {
		_, stderr, err := u.try(key, login)
		if u.expect(stderr, cause, "!a-wrong-key"); err == nil || u.filesWith("") != nil {
			t.Errorf("logging in with %q gave %v and left %v", key, err, u.filesWith(""))
		}
	}
	_, stderr, _ := u.try(jevtest.Key, "login --url http://jev.invalid")
	u.expect(stderr, "needs https")

	_, stderr, err := u.try("\ufeff"+jevtest.Key+"\r\n", login)
	if u.expect(stderr, "jevctx sends to "+u.server.URL, "Jev is now the judge", "!"+jevtest.Key); err != nil {
		t.Fatal(err)
	}
	u.work("Tidy the docs", 7)
	_, stderr = u.run("import s.jsonl --branch s")
	u.expect(stderr+u.out("log s")+u.out("status s --json")+u.out("config"), "scored 2 texts", "!warning", "!"+jevtest.Key)
	if files := u.filesWith(jevtest.Key); !slices.Equal(files, []string{"login.json"}) {
		t.Errorf("the key is in %v", files)
	}
	u.checkPrivate()

	other := jevtest.New(t)
	u.env = append(u.env, jev.URLVariable+"="+other.URL)
	u.run("judge s --again")
	if header := other.Requests()[0].Header.Get("Authorization"); header != "" {
		t.Errorf("another endpoint was sent %q", header)
	}

	u.run("login --forget")
	if u.expect(u.out("config judge"), "local"); u.filesWith(jevtest.Key) != nil {
		t.Error("the key was not forgotten")
	}
}
