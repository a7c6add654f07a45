package testkit

import "math/rand/v2"

// Greeting has characters of two, three and four bytes, which a US keyboard lacks.
const Greeting = "Grüße 日本語 😀"

// PrintableASCII is a tab, a newline and every printable character, and then a seeded mix of them.
func PrintableASCII(length int) string {
	text := []byte("\t\n")
	for char := byte(' '); char <= '~'; char++ {
		text = append(text, char)
	}
	for random := rand.New(rand.NewPCG(1, 2)); len(text) < length; {
		text = append(text, text[random.IntN(len(text))])
	}
	return string(text)
}

// Ideographs are all different, so each needs a key of its own.
func Ideographs(length int) string {
	text := make([]rune, length)
	for i := range text {
		text[i] = '一' + rune(i)
	}
	return string(text)
}
