package redact_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/jevctx/jevctx/judge/redact"
)

// Every secret here is made up, and built from parts so that scanners leave this file alone.
var (
	tokenBody = "a1B2c3D4e5F6g7H8i9J0"
	keyLine   = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	beginKey  = "-----BEGIN RSA PRIVATE" + " KEY-----"
)

// In a case, «» mark what must go.
var leaks = []string{
	"«gh" + "p_" + tokenBody + "»", "«github_" + "pat_11AAA_" + tokenBody + "»", "«sk-" + "ant-api03-" + tokenBody + "»",
	"«sk-" + "proj-abcdefghijklmnopqrstuvwx»", "«AK" + "IAIOSFODNN7EXAMPLE»", "«xo" + "xb-1234-5678-abcdefgh»", "«sk_" + "live_" + tokenBody + "»",
	"«ey" + "JhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl»", "«wJalrXUtnFEMI/K7MDENG/bPxRfiCY3x9AmPl3K1»",
	"//registry.example.com/:_authToken=«0f9e8d7c-aaaa»", "export DB_PASSWORD=«hunter2» && make", "DB_PASSWORD_PROD=«hunter2»", `{"PW": "«hunter2»"}`,
	"STRIPE_KEY=«abc»", "SECRET_KEY_BASE=«abc»", "PGPASSWORD=«abc» psql", "db.password = «correct horse»", "password: «correct horse battery»",
	`{"password": "«a \"b\" c»", "user": "x"}`, `{\"apiKey\":\"«abc»\"}`, `password = '«pässwörd»'`, `clientSecret: "«abc»"`, `'token' => '«abc»'`,
	`os.environ["API_KEY"] = "«abc»"`, `password: str = "«abc»"`, `var token string = "«abc»"`, `SECRET = b"«abc»"`, `set("password", "«abc»")`, `API_TOKEN ::= «abc»`, `{"Authorization":["«abc»"]}`, `$token .= "«abc»"`,
	`curl -H "Authorization: «Bearer abc»" localhost`, `curl -H 'X-Api-Key: «abc»'`, "Cookie: «a=1; b=2»", "use Bearer «abc-def»",
	"curl -u «bob:hunter2» localhost", "mysql -uroot -p«hunter2!» db", "sshpass -p «hunter2» ssh", "login --password «hunter2»", "cli --token=«abc»",
	"postgres://«bob:p@ss:word»@db.example.com/x", "redis://«:hunter2»@localhost:6379", "/cb?access_token=«abc»", "x%26password%3D«abc»",
	"<password>«hunter2»</password>", "- name: DB_PASSWORD\n  value: «hunter2»", `{"name": "Authorization", "value": "«abc»"}`,
	"password: |\n  «hunter two»", "machine h login bob password «hunter»", "my password is «hunter2»", "ENV API_TOKEN «abc»",
	"CREATE USER b IDENTIFIED BY '«abc»'", "key=«0123456789abcdef0123456789abcdef»", "\x1b[31mpassword\x1b[0m=«abc»",
	"root:«$6$salt$abcdefghijklmnopqrstuvwxyz:19000»", "https://hooks.slack.com/«services/T0/B0/abc»",
	"Author: Bo <«bo.b+x@mail.example.co.uk»>", "«josé@exämple.org».", "请联系«bo@example.com»谢谢", "«4111111111111111»", "«4111 1111 1111 1111» 12/30", "«3782-822463-10005»",
	`<add key="ApiKey" value="«abc»" />`, `<input type="password" value="«abc»">`, "<key>Password</key>\n<string>«abc»</string>",
	"echo «hunter2» | docker login --password-stdin", `echo -n "«a b»" | sudo -S ls`, `gh secret set CI --body «abc»`, `ConvertTo-SecureString "«abc»"`,
	`process.env.API_KEY || "«abc»"`, `os.getenv("DB_PASSWORD") or '«abc»'`, `r.SetBasicAuth("bo", "«abc»")`, `get(u, auth=("bo", "«abc»"))`, `c.setPassword("«abc»")`,
	"| password | «hunter2» |", "**Password**: `«abc»`", "\"password\":\n  \"«abc»\"", "password:\n  «hunter2»", "db:5432:shop:bo:«abc»",
	"数据库密码：«abc»", "Пароль: «abc»", "Passwort: «abc»", "contraseña = «abc»", "keytool -storepass «abc»", "requirepass «abc»", "bindpw «abc»", "https://host/blob?sv=1&sig=«hunter2zz»", `psk="«abc»"`,
	"API_KEYS=«abc»", "npm config set _authToken «abc»", `\u5bc6\u7801\uff1a«abc»`, "set -x API_TOKEN «abc»", "DB_\x1b[01;31m\x1b[KPASS\x1b[m\x1b[KWORD=«abc»",
	// Connection strings.
	"DSN=app:«abc»@tcp(db:3306)/app", `sql.Open("mysql", "app:«a@b/c»@unix(/run/db)/app")`, "app:«abc»@/shop", "app:«abc»@db:5432/shop", "app:«Tq3xkadfeLm7»@account/shop",
	"jdbc:oracle:thin:scott/«abc»@db:1521:x", "scott/«abc»@//db/x", "sqlplus -s scott/«abc»@prod", "postgres://«app:p@ss/abc»@db/app", "amqp://«app:12/a#b»@mq",
	"Server=db;Uid=sa;Pwd=«abc»", "host=db password=«abc» sslmode=off", "https://«Tq3xkadfeLm7»@git.local/x",
	// Names and values in separate fields.
	`{"Name": "/prod/db/password", "Type": "String", "Value": "«abc»"}`, `{"Name": "/prod/db", "Type": "SecureString", "Value": "«abc»"}`, `{"value": "«abc»", "key": "API_TOKEN"}`,
	"{\n  \"Key\": \"db.password\",\n  \"Version\": 1,\n  \"Value\": \"«abc»\"\n}", "ParameterKey=DBPassword,ParameterValue=«abc»", "put-parameter --name /db/password --value «abc»",
	"<name>db.password</name>\n<value>«abc»</value>", `<entry key="password">«abc»</entry>`, `<property name="password" type="x" value="«abc»"/>`, `{ name = "DB_PASSWORD", value = "«abc»" }`,
	`{"SecretString": "«abc»"}`, "create-secret --secret-string «abc»", `p.add_argument("--password", default="«abc»")`, "kind: Secret\ndata:\n  url: «YWJj»\ntype: Opaque", "${DB_PASSWORD:«-abc}»",
	// Terraform and other templates.
	"variable \"db_password\" {\n  default = \"«abc»\"\n}", "variable \"api_key\" {\n  description = \"A key\"\n  type = string\n\n  default = \"«abc»\"\n}",
	"variable \"db\" {\n  default = \"«abc»\"\n  sensitive = true\n}", "output \"token\" {\n  value = \"«abc»\"\n}", `"db_password": {"type": "string", "value": "«abc»"}`,
	"x:\n  DBPassword:\n    Type: String\n    Default: «abc»\n  Port:\n    Default: 80", "-var db_password=«abc»", "param adminPassword string = '«abc»'",
	// Tables.
	"x\nusername,password\nadmin,«abc»\nbo,\"«a,b»\"", "x\nid;api_key;plan\n1;«abc»;free", "x\nuser\tpassword\nbo\t«abc»", "x\n username | password\n----------+---------\n admin    | «abc»\n(1 row)",
	"+--+--+\n| user | password |\n+--+--+\n| bo | «abc» |\n+--+--+", "x\nUSER   PASSWORD   ROLE\nbo     «abc»        admin", "x\nAccess key ID,Secret access key\nbo,«abc»",
	"x\n     1\tuser,password\n     2\tbo,«abc»", "INSERT INTO u (name, password) VALUES ('bo', '«abc»'),\n('al', '«d)e»');", "Key  Value\n---  -----\npassword    «Tq3xkadfeLm7»",
	// Prose.
	"A temporary password is generated for root@localhost: «Tq3xkadfeLm7»", "my api key is «Tq3xkadfeLm7»", "The password for the staging database is «hunter2».", "Use «S3cr3t!pw» as the password",
	"Your password has been reset to «Winter2026»", "the credentials are admin/«hunter22»", "my password is «swordfish»", "the secret is \"«open sesame»\"", "Unseal Key 1: «Tq3xkadfeLm7»",
	"Use the following password to proceed:\n\n«0123456789abcdef0123456789abcdef»", "API key: «abc»", "here is the token for CI «x9-Kq7mPz-22»",
	"Log in with password «swordfish»", "The password for the NAS is «swordfish»", "login: admin / «hunter22»", "密码是«abc»", "## Password\n\n```\n«Tq3xkadfeLm7»\n```", "my pw is «p4ss.W0rd/x»",
	"UID=sa;PWD=«abc»", `getConnection(url, "sa", "«Tq3xkadfeLm7»")`, "x\n- value: «abc»\n  name: DB_PASSWORD", `["password", "«abc»"]`, "x\nDB_PASSWORD,«abc»", "x\n| API_KEY | «abc» |\n",
	`password = "«old»" -> "«new»"`, "secrets = {\n  stripe = \"«Tq3xkadfeLm7»\"\n}", "<th>Password</th></tr>\n<tr><td>«hunter22»</td>",
	// Commands.
	"create secret generic x --from-literal=url=«abc»", "IDENTIFIED WITH sha2 BY '«abc»'",
	"htpasswd -b users me «abc»", "htpasswd -nbB me '«a b»' > users", "rabbitmqctl add_user bo «abc»", "net user bo «abc» /add", "unzip -P «abc» a.zip", "7z x -p«abc» a.7z",
	"ldapsearch -w «abc»", "smbclient -U bo%«abc» //h/s", "openssl enc -k «abc»", "vault login «abc»", "redis-cli AUTH «abc»",
	beginKey + "\n«" + keyLine + "»\n«abc=»\n-----END RSA PRIVATE KEY-----",
	beginKey + "\r\n«     2\t" + keyLine + "»\r\n-----END RSA PRIVATE KEY-----",
	`"private_key": "` + beginKey + `«\n` + keyLine + `\nabc=\n»-----END PRIVATE KEY-----\n"`,
}

func split(marked string) (text, want string) {
	text = strings.NewReplacer("«", "", "»", "").Replace(marked)
	for {
		before, rest, found := strings.Cut(marked, "«")
		if want += before; !found {
			return text, want
		}
		_, marked, _ = strings.Cut(rest, "»")
		want += redact.Mask
	}
}

func TestSecretsAreMaskedWhereverTheyStand(t *testing.T) {
	for _, marked := range leaks {
		for _, frame := range []string{"%s", "before\n%s\nafter", "   12→%s\r\n", `line\n%s`, "\x1b[1;32m%s", "日本語: %s"} {
			text, want := split(fmt.Sprintf(frame, marked))
			got := redact.Text(text)
			if got != want {
				t.Errorf("Text(%q)\n got %q\nwant %q", text, got, want)
			}
			if again := redact.Text(got); again != got {
				t.Errorf("redacting %q again gave %q", got, again)
			}
		}
	}
}

// A call's arguments are JSON, so whatever is masked in a result must be masked there too.
func TestSecretsAreMaskedInsideJSON(t *testing.T) {
	for _, marked := range leaks {
		text, _ := split(marked)
		encoded, err := json.Marshal(map[string]string{"command": text})
		if err != nil {
			t.Fatal(err)
		}
		got := redact.Text(string(encoded))
		for _, rest := range strings.Split(marked, "«")[1:] {
			secret, _, _ := strings.Cut(rest, "»")
			if spelled, _ := json.Marshal(secret); strings.Contains(got, string(spelled[1:len(spelled)-1])) {
				t.Errorf("Text(%s) = %s", encoded, got)
			}
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"--- PASS: TestParse (0.00s)", "PWD=/home/bo/src", "max_tokens: 4096", "token := lexer.Next()", "password: string;",
		"password = os.getenv('X')", "token: ${{ secrets.CI }}", "TOKEN=$CI_TOKEN", "the password field is required", "key: value",
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "123e4567-e89b-12d3-a456-426614174000", "npm_config_user_agent",
		"react@18.2.0-beta.rc", "@scope/name", "logo@2x.png", "http://localhost:8080/@me", "1700000000000", "0.4111111111111111", "4111111111111112",
		"TestUnmarshalJSONWithInvalidUTF8ReturnsAnError", "src/main/java/com/Example/HTTPServerV2Factory", "docker run -u 1000:1000 -p 80:80 x",
		"auth::login(user)", `{"command":"git status -u","description":"x"}`, `{"bucket":"pass","link":"x"}`, "bad token. Retry", "-----BEGIN CERTIFICATE-----", "sk-learn-is-a-library-for-python", "func f(token string) {",
		"if not password:\n    return", "password:\n  type: string", "| password | The user's password |", `"input_tokens": 1200`, "echo done | tee log", "main.go:5432:7: bad",
		"uses: actions/checkout@v4", "FROM node:18@sha256:0123", "npm:react@18", "9fceb02 Fix the token refresh", "hash the password with argon2id or pbkdf2", "my password is wrong",
		"type user struct {\n\tName      string\n\tPassword  string\n\tAge       int\n}", "login(\n  user, password,\n  host, port,\n)", "the token expires after 3600000ms",
		"variable \"db_password\" {\n  type = string\n}\nvariable \"region\" {\n  default = \"eu\"\n}", "- name: DB_PASSWORD\n  valueFrom: x\n- name: PORT\n  value: 80",
		"| Field | Meaning |\n|---|---|\n| password | a secret |\n| user | a name |", "token = base64.b64encode(raw)",
	} {
		if got := redact.Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestAKeyCutShortIsMasked(t *testing.T) {
	for _, text := range []string{beginKey + "\n" + keyLine + "\n" + keyLine[:20], keyLine + "\n" + keyLine[:12] + "\n-----END PRIVATE KEY-----"} {
		if got := redact.Text(text); strings.Contains(got, keyLine[:10]) {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestNoCutExposesPartOfASecret(t *testing.T) {
	text := "é password=" + "ZZZZZZZZ" + " and gh" + "p_ZZZZZZZZZZZZZZZZZZZZ é"
	secrets := redact.Find(text)
	for limit := range len(text) + 1 {
		for _, clip := range []func(string, int) string{redact.Clip, redact.Head, redact.Tail} {
			if got := clip(text, limit); strings.Contains(got, "Z") || utf8.RuneCountInString(got) > limit || !utf8.ValidString(got) {
				t.Errorf("clipping to %d gave %q", limit, got)
			}
		}
		if got := redact.Slice(text, secrets, 0, limit) + redact.Slice(text, secrets, limit, len(text)); strings.Contains(got, "Z") {
			t.Errorf("slicing at %d gave %q", limit, got)
		}
	}
}

func TestKnownSecretsAreMasked(t *testing.T) {
	if got := redact.Text("x open sesame a@example.com open sesame", "open sesame", "x", ""); got != "x [REDACTED] [REDACTED] [REDACTED]" {
		t.Errorf("got %q", got)
	}
}

func checkInvariants(t *testing.T, text string) {
	t.Helper()
	end := 0
	for _, secret := range redact.Find(text) {
		if secret.Start < end || secret.End <= secret.Start || secret.End > len(text) {
			t.Fatalf("Find(%q) has the bad span %v", text, secret)
		}
		end = secret.End
	}
	got := redact.Text(text)
	if strings.Count(got, "\n") != strings.Count(text, "\n") || utf8.ValidString(text) && !utf8.ValidString(got) {
		t.Fatalf("Text(%q) = %q", text, got)
	}
}

func TestLinesAndCharactersSurviveAnyMixture(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		var text strings.Builder
		for range 3 {
			part := []rune(leaks[random.IntN(len(leaks))])
			start := random.IntN(len(part)) * random.IntN(2)
			text.WriteString(string(part[start : start+random.IntN(len(part)-start+1)]))
		}
		checkInvariants(t, text.String())
	}
}

func FuzzText(f *testing.F) {
	for _, marked := range leaks {
		text, _ := split(marked)
		f.Add(text)
	}
	f.Fuzz(checkInvariants)
}

// BenchmarkText includes repeated openings that never close, which must cost no more than linear time.
func BenchmarkText(b *testing.B) {
	for _, unit := range []string{
		"ok  \texample.com/pkg/store\t0.012s coverage: 81.2% of statements\n", "a", "a@", "a.", "://", "a/", "4111 ", "token ", "password:", `token="`, `token=a"`,
		"sk-", "-----BEGIN PRIVATE KEY ", "token value ", "-p ", "$6$", "key=", "a+", `\n`, "password,a\n", "a,password,", "name: token ", "password is a1 ", "a:b@", "secret: true ", "INSERT INTO a (b,token) VALUES (", "net user ",
	} {
		text := strings.Repeat(unit, 1<<20/len(unit))
		b.Run(unit[:min(len(unit), 12)], func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				redact.Text(text)
			}
		})
	}
}
