package redact

import "strings"

// passwordFlags lists the short flags that take a password, and the commands in which they do.
var passwordFlags = [...]struct {
	flag     string
	commands []string
}{
	{"-a", []string{"redis-cli"}},
	{"-k", []string{"openssl "}},
	{"-p", []string{"sshpass", " login", "mongo", "useradd", "usermod", "cqlsh", "winrm"}},
	{"-P", []string{"sqlcmd", "bcp ", "zip ", "mosquitto", "ipmitool"}},
	{"-w", []string{"ldap", "add-generic-password"}},
}

// flagPassword finds a password that a command takes under the flag text[start:end], whose name does not say so.
func flagPassword(text string, start, end int) Span {
	flag := text[start:end]
	if flag[0] != '-' || len(flag) < 2 {
		return Span{}
	}
	from := skip(text, end, blank|equals)
	valueFollows := from > end
	if strings.HasPrefix(flag, "-p") {
		// The password may be joined to the flag.
		if flag != "-p" && inCommand(text, start, "mysql", "mariadb", "sshpass", "7z ", "rar ") {
			return tokenAt(text, start+len("-p"))
		}
		if !valueFollows && inCommand(text, start, "mysql", "mariadb") {
			return tokenAt(text, end)
		}
	} else if !valueFollows {
		return Span{}
	}

	argument := func() string { return upTo(window(text, from, 200), blank|newline) }
	switch flag {
	case "--from-literal":
		if inCommand(text, start, " secret ") {
			nameEnd := skip(text, from, word|dot|quote)
			return tokenAt(text, skip(text, nameEnd, equals))
		}
	case "-u", "--user", "--proxy-user":
		user, password, found := strings.Cut(argument(), ":")
		if found && !strings.HasPrefix(password, "//") && hasAny(user+password, letter) {
			return tokenAt(text, from)
		}
	case "-U":
		if user, _, found := strings.Cut(argument(), "%"); found && inCommand(text, start, "smbclient", "rpcclient") {
			return tokenAt(text, from+len(user)+1)
		}
	}
	for _, known := range passwordFlags {
		if flag == known.flag && inCommand(text, start, known.commands...) {
			return tokenAt(text, from)
		}
	}
	return Span{}
}

// inCommand reports whether the shell command that holds offset i has one of these parts before it.
func inCommand(text string, i int, parts ...string) bool {
	before := text[max(0, i-200):i]
	return containsAny(before[strings.LastIndexAny(before, "\n|;&")+1:], parts...)
}

// secretArgument finds a secret that is known only by what it is passed to: the command or function text[start:end].
func secretArgument(text string, start, end int) Span {
	name := text[start:end]
	switch {
	case name == "IDENTIFIED" && at(text, end, blank|equals):
		return sqlPassword(text, end)
	case name == "--body" && strings.Contains(text[max(0, start-100):start], "secret set "):
		return tokenAt(text, skip(text, end, blank|equals))
	case !at(text, end, blank):
		return callArgument(text, name, skip(text, end, equals))
	case endsWithPassword(text, start, end):
		return lastArgument(text, end)
	}
	switch name {
	case "echo":
		return pipedPassword(text, end)
	case "sqlplus", "expdp", "impdp", "sqlldr":
		return oraclePassword(text, end)
	case "ConvertTo-SecureString":
		if at(text, end+1, quote) {
			return tokenAt(text, end+1)
		}
	}
	return Span{}
}

// sqlPassword finds the password in "IDENTIFIED BY 'x'", where the first word ends at i.
func sqlPassword(text string, i int) Span {
	by := strings.Index(window(text, i, 60), " BY ")
	if by < 0 {
		return Span{}
	}
	return tokenAt(text, i+by+len(" BY "))
}

// pipedPassword finds what the echo that ends at i prints, if that goes to a command that reads a password.
func pipedPassword(text string, i int) Span {
	_, reader, _ := strings.Cut(upTo(window(text, i, 300), newline), "|")
	if !containsAny(reader, "-password-stdin", "sudo -S", "chpasswd", "--with-token", "passwd --stdin") {
		return Span{}
	}
	from := skip(text, i, blank)
	if strings.HasPrefix(text[from:], "-n ") {
		from += len("-n ")
	}
	return tokenAt(text, from)
}

// oraclePassword finds the password in "sqlplus scott/x@prod", where the command's name ends at i.
func oraclePassword(text string, i int) Span {
	user, rest, found := strings.Cut(upTo(window(text, i, reach), newline), "/")
	if !found || !at(user, len(user)-1, word) {
		return Span{}
	}
	password, _, _ := strings.Cut(upTo(rest, blank|quote), "@")
	start := i + len(user) + len("/")
	return Span{start, start + len(password)}
}

// endsWithPassword reports whether the last argument of the command text[start:end] is a password.
func endsWithPassword(text string, start, end int) bool {
	switch text[start:end] {
	case "add_user", "change_password", "wpa_passphrase":
		return true
	case "htpasswd":
		return at(text, end+1, joiner) && strings.Contains(window(text, end, 8), "b")
	case "AUTH":
		return follows(text, start, "> ", "redis-cli ")
	case "login":
		return follows(text, start, "vault ")
	case "user":
		return follows(text, start, "net ")
	}
	return false
}

// lastArgument finds the last argument that is no option, of the command whose name ends at i.
func lastArgument(text string, i int) Span {
	var last Span
	for limit := i + 2*reach; i < limit && at(text, i, blank); {
		i = skip(text, i, blank)
		if i == len(text) || atOneOf(text, i, "|&;<>#\r\n") {
			break
		}
		end := i + len(upTo(window(text, i, reach), blank|newline))
		if isOption := atOneOf(text, i, "-/"); !isOption {
			last = tokenAt(text, i)
			end = max(end, skip(text, last.End, quote))
		}
		i = end
	}
	return last
}

// callArgument finds the password in setPassword("x") and in auth=("user", "x"), where the bracket is at i.
func callArgument(text, name string, i int) Span {
	if !strings.HasPrefix(text[i:], "(") || !at(text, i+1, quote) {
		return Span{}
	}
	last, _ := lastPart(name)
	switch strings.ToLower(last) {
	case "password":
		return quotedValue(text, i+1)
	case "auth", "credential", "credentials", "login":
		user, _, found := strings.Cut(upTo(window(text, i, 100), newline), ",")
		second := skip(text, i+len(user)+len(","), blank)
		if found && at(user, len(user)-1, quote) && at(text, second, quote) {
			return quotedValue(text, second)
		}
	}
	return Span{}
}
