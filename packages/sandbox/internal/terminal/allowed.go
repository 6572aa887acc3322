package terminal

import (
	"slices"
	"strings"
)

const (
	digits = "0123456789"
	base64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+/=" + digits
)

// allowed judges a whole sequence, from its ESC up to the terminator if it is a string. Strings are how
// terminals offer the clipboard, files and programs, each in its own way, so only known ones pass.
func allowed(sequence []byte, clipboard bool) bool {
	switch body := sequence[2:]; sequence[1] {
	case '[':
		return allowedControl(body)
	case ']':
		return allowedCommand(string(body), clipboard)
	case 'P':
		return allowedDeviceString(string(body))
	case '_': // kitty's images, unless the terminal is to read a file or shared memory of the host
		keys, _, _ := strings.Cut(string(body), ";")
		keys, isImage := strings.CutPrefix(keys, "G")
		return isImage && only("t=d,"+keys, ",", "t", "d")
	case '%': // any encoding but UTF-8 would make controls of the bytes of ordinary characters
		return string(body) == "G"
	case '(', ')', '*', '+', '-', '.', '/', '#', ' ', 'k': // character sets, line sizes, the form of replies, a title
		return true
	}
	return strings.IndexByte("6789=>DEHMNOZcgno|~", sequence[1]) >= 0
}

// allowedControl judges what follows ESC [.
func allowedControl(body []byte) bool {
	last := len(body) - 1
	switch body[last] {
	case 'i': // what follows goes to the printer: screen passes that through, and PuTTY can copy it
		return false
	case ']', '|', '}': // the default colours of the Linux console and the VT525; writing to the status line
		return false
	case 't': // the title, which the command can set, is typed back
		return !hasParameter(body, "20", "21")
	case 'h', 'l', 'p': // the VT52 and the Tektronix read sequences differently; kitty's 5522 offers the clipboard
		return body[0] != '?' || !hasParameter(body, "2", "38", "5522")
	}
	return true
}

// hasParameter reports whether what follows ESC [ has one of these numbers. Of a window
// operation only the first counts, since the others are sizes.
func hasParameter(body []byte, numbers ...string) bool {
	for number := range strings.FieldsFuncSeq(string(body), func(r rune) bool { return r < '0' || r > '9' }) {
		if slices.Contains(numbers, strings.TrimLeft(number, "0")) {
			return true
		} else if body[len(body)-1] == 't' {
			break
		}
	}
	return false
}

// allowedCommand judges an OSC.
func allowedCommand(body string, clipboard bool) bool {
	number, rest, _ := strings.Cut(body, ";")
	first, data, _ := strings.Cut(rest, ";")
	switch number {
	case "0", "1", "2", "7", "8", "22", "66", "99", "133", "633": // titles, the folder, links, the pointer, large text, notices, prompts
		return true
	case "4", "5", "10", "11", "12", "17", "19", "21", "104", "105", "110", "111", "112", "117", "119": // colours
		return true
	case "9": // a notice, or 4 for progress; ConEmu's other numbers run programs
		return first == "4" || !consistsOf(first, digits+" ")
	case "777":
		return first == "notify"
	case "52": // with ? as its data, it reads
		return clipboard && consistsOf(first, "cpqs01234567") && strings.Contains(rest, ";") && consistsOf(data, base64)
	case "5522":
		return clipboard && only(first, ":", "type", "write", "wdata", "walias")
	case "1337":
		return allowedITerm(rest, clipboard)
	}
	return false
}

func allowedITerm(command string, clipboard bool) bool {
	name, value, _ := strings.Cut(command, "=")
	switch name {
	case "File", "MultipartFile": // without inline=1 it is saved on the host
		keys, _, _ := strings.Cut(value, ":")
		return only(keys, ";", "inline", "1")
	case "Copy":
		return clipboard
	case "FilePart", "FileEnd", "SetMark", "CursorShape", "ReportCellSize", "Capabilities", "RequestAttention":
		return true
	}
	return false
}

// allowedDeviceString judges a DCS: a sixel image, or a question about a setting or a capability.
// Some terminals type a question back, so it must not have room for a command.
func allowedDeviceString(body string) bool {
	if setting, ok := strings.CutPrefix(body, "$q"); ok {
		return len(setting) <= 3
	} else if names, ok := strings.CutPrefix(body, "+q"); ok {
		return consistsOf(names, digits+"abcdefABCDEF;")
	}
	return strings.HasPrefix(strings.TrimLeft(body, digits+";"), "q")
}

func consistsOf(text, characters string) bool { return strings.TrimLeft(text, characters) == "" }

// only reports whether a list of KEY=VALUE has key, and each time with one of these values.
func only(list, separator, key string, values ...string) (found bool) {
	for pair := range strings.SplitSeq(list, separator) {
		k, v, _ := strings.Cut(pair, "=")
		if !strings.EqualFold(strings.TrimSpace(k), key) {
			continue
		} else if !slices.Contains(values, v) {
			return false
		}
		found = true
	}
	return found
}
