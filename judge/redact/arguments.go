package redact

import (
	"slices"
	"strings"
)

// commandPassword finds a password that a command takes under a short flag, where text[start:end] is that flag.
func commandPassword(text string, start, end int) Span {
	flag := text[start:end]
	if flag[0] != '-' && flag != "IDENTIFIED" || len(flag) < 2 {
		return Span{}
	}
	line := text[max(0, start-200):start]
	runs := func(commands ...string) bool {
		return containsAny(line[strings.LastIndexAny(line, "\n|;&")+1:], commands...)
	}
	from := skip(text, end, blank|padding)
	switch {
	case from == end && flag[:2] != "-p":
	case flag == "IDENTIFIED":
		if by := strings.Index(window(text, end, 60), " BY "); by >= 0 {
			return value(text, end+by+len(" BY "), token, false)
		}
	case flag == "--from-literal" && runs(" secret "):
		return value(text, skip(text, skip(text, from, word|dot|quote), padding), token, false)
	case flag == "-u" || flag == "--user" || flag == "--proxy-user":
		rest := window(text, from, 200)
		user, password, found := strings.Cut(rest[:until(rest, 0, blank|newline)], ":")
		if found && !strings.HasPrefix(password, "//") && kindsIn(user+password)&letter != 0 {
			return value(text, from, token, false)
		}
	case flag == "-U" && runs("smbclient", "rpcclient"):
		rest := window(text, from, 200)
		if user, _, found := strings.Cut(rest[:until(rest, 0, blank|newline)], "%"); found {
			return value(text, from+len(user)+1, token, false)
		}
	case flag == "-p" && from == end && runs("mysql", "mariadb"):
		return value(text, end, token, false)
	case flag == "-p" && runs("sshpass", " login", "mongo"), flag == "-a" && runs("redis-cli"), flag == "-P" && runs("sqlcmd", "bcp ", "zip ", "mosquitto", "ipmitool"),
		flag == "-p" && runs("useradd", "usermod", "cqlsh", "winrm"), flag == "-w" && runs("ldap", "add-generic-password"), flag == "-k" && runs("openssl "):
		return value(text, from, token, false)
	case len(flag) > 2 && flag[1] == 'p' && runs("mysql", "mariadb", "sshpass", "7z ", "rar "):
		return value(text, start+2, token, false)
	}
	return Span{}
}

// argument finds a secret that is known only by what it is passed to, where text[start:end] is the command or function.
func argument(text string, start, end int) Span {
	switch name := text[start:end]; {
	case name == "echo" && at(text, end, blank):
		line := window(text, end, 300)
		_, reader, _ := strings.Cut(line[:until(line, 0, newline)], "|")
		if containsAny(reader, "-password-stdin", "sudo -S", "chpasswd", "--with-token", "passwd --stdin") {
			from := skip(text, end, blank)
			if strings.HasPrefix(text[from:], "-n ") {
				from += len("-n ")
			}
			return value(text, from, token, false)
		}
	case at(text, end, blank) && (name == "htpasswd" && strings.Contains(window(text, end, 8), "b") && at(text, end+1, joiner) || name == "add_user" || name == "change_password" ||
		name == "wpa_passphrase" || name == "AUTH" && follows(text, start, "> ", "redis-cli ") || name == "login" && follows(text, start, "vault ") || name == "user" && follows(text, start, "net ")):
		return lastArgument(text, end)
	case at(text, end, blank) && slices.Contains([]string{"sqlplus", "expdp", "impdp", "sqlldr"}, name):
		line := window(text, end, reach)
		if user, rest, found := strings.Cut(line[:until(line, 0, newline)], "/"); found && at(user, len(user)-1, word) {
			password, _, _ := strings.Cut(rest[:until(rest, 0, blank|quote)], "@")
			return Span{end + len(user) + 1, end + len(user) + 1 + len(password)}
		}
	case name == "ConvertTo-SecureString" && at(text, end, blank) && at(text, end+1, quote),
		name == "--body" && strings.Contains(text[max(0, start-100):start], "secret set "):
		return value(text, skip(text, end, blank|padding), token, false)
	case at(text, end, padding) || strings.HasPrefix(text[end:], "("):
		return callArgument(text, name, skip(text, end, padding))
	}
	return Span{}
}

// lastArgument finds the last argument that is no option, of the command whose name ends at i.
func lastArgument(text string, i int) (last Span) {
	for limit := i + 2*reach; i < min(limit, len(text)) && at(text, i, blank); {
		if i = skip(text, i, blank); i == len(text) || strings.IndexByte("|&;<>#\r\n", text[i]) >= 0 {
			break
		}
		end := i + until(window(text, i, reach), 0, blank|newline)
		if text[i] != '-' && text[i] != '/' {
			last = value(text, i, token, false)
			end = max(end, min(len(text), skip(text, last.End, quote)))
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
		arguments := window(text, i, 100)
		user, _, found := strings.Cut(arguments[:until(arguments, 0, newline)], ",")
		if from := skip(text, min(len(text), i+len(user)+1), blank); found && at(user, len(user)-1, quote) && at(text, from, quote) {
			return quotedValue(text, from)
		}
	}
	return Span{}
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
