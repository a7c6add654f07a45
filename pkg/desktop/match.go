package desktop

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

var (
	typography = strings.NewReplacer("’", "'", "‘", "'", "“", `"`, "”", `"`, "–", "-", "—", "-")
	// lookalikes are what OCR takes for one another. No digit becomes another.
	lookalikes = strings.NewReplacer("0", "o", "@", "o", "1", "l", "i", "l", "|", "l", "5", "s", "8", "b", "rn", "m", "vv", "w")
)

// longWord is the length from which OCR may get one letter of a word wrong.
const longWord = 7

// normalize drops case, spacing and typography. NFKC turns … into three dots.
func normalize(text string) string {
	return strings.Join(strings.Fields(typography.Replace(strings.ToLower(norm.NFKC.String(text)))), " ")
}

// normalizeLabel also drops what follows a label: "Save As…" and "Name:".
func normalizeLabel(label string) string {
	label = normalize(label)
	if trimmed := strings.TrimRight(label, ".: "); trimmed != "" {
		return trimmed
	}
	return label
}

func containsText(text, part string) bool { return strings.Contains(normalize(text), normalize(part)) }

// containsWords is like containsText, but does not find OK in Bookmarks.
func containsWords(text, words string) bool {
	return containsUnsplit(normalize(text), normalizeLabel(words), inWord)
}

// containsWholeNumbers is like containsText, but does not find "0 failed" in "10 failed".
func containsWholeNumbers(text, part string) bool {
	return containsUnsplit(normalize(text), normalize(part), unicode.IsDigit)
}

// containsUnsplit finds part where neither of its ends splits a run of joined characters.
func containsUnsplit(text, part string, joined func(rune) bool) bool {
	splits := func(at int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at:])
		return joined(before) && joined(after)
	}
	for from := 0; ; from++ {
		i := strings.Index(text[from:], part)
		if i < 0 {
			return false
		}
		if from += i; !splits(from) && !splits(from+len(part)) {
			return true
		}
	}
}

func inWord(r rune) bool {
	unspaced := unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	return !unspaced && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// normalizeOCR also merges the characters that OCR confuses.
func normalizeOCR(text string) string { return lookalikes.Replace(normalize(text)) }

// sameReading reports whether OCR may have read wanted as read: with lookalikes,
// other spaces, stray punctuation around it, or one wrong letter in a long word.
func sameReading(read, wanted string) bool {
	if ocrKey(read) == ocrKey(wanted) {
		return true
	}
	return slices.EqualFunc(strings.Fields(read), strings.Fields(wanted), func(a, b string) bool {
		if strings.ContainsFunc(b, unicode.IsDigit) {
			return ocrKey(a) == ocrKey(b)
		}
		got, want := []rune(ocrKey(a)), []rune(ocrKey(b))
		return slices.Equal(got, want) || len(want) >= longWord && oneTypo(got, want)
	})
}

func ocrKey(text string) string {
	text = strings.ReplaceAll(normalizeOCR(text), " ", "")
	if trimmed := strings.Trim(text, `.,:;'"_[]()`); trimmed != "" {
		return trimmed
	}
	return text
}

// oneTypo reports whether a and b differ by one letter changed, added or
// dropped inside the word. The ends tell words apart: complete, completed.
func oneTypo(a, b []rune) bool {
	shorter := min(len(a), len(b))
	head, tail := 0, 0
	for head < shorter && a[head] == b[head] {
		head++
	}
	for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	return head > 0 && tail > 0 && max(len(a), len(b))-head-tail <= 1
}

// wordRuns lists the sequences of words that may be wanted as OCR read it, each as
// the index of its first word and of the one after its last.
func wordRuns(words []string, wanted string) [][2]int {
	var found [][2]int
	longest := len(strings.Fields(wanted)) + 2
	for first := 0; first < len(words); first++ {
		for end := first + 1; end <= min(len(words), first+longest); end++ {
			if sameReading(strings.Join(words[first:end], " "), wanted) {
				found, first = append(found, [2]int{first, end}), end-1
				break
			}
		}
	}
	return found
}

// ocrContains reports whether text found by OCR holds wanted. Lookalikes count in
// whole words only, or "10" would be in "Hello".
func ocrContains(read, wanted string) bool {
	return containsWholeNumbers(read, wanted) || len(wordRuns(strings.Fields(read), wanted)) > 0
}
