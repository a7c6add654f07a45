package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"tart-remote/internal/script"
	"tart-remote/pkg/api"
)

var awkwardValues = []string{
	"", "two  words", `it's "so"`, "$(echo run)", "`echo run`", "a\nb", "--paste", "--", "-h", "--vm=other", "${V}", "${OTHER}", "$HOME",
	`C:\new\`, "a; b && c > d", "# 5", "“curly”", "*", "~", "'", `"`, `'\''`, "if", "a=b",
}

func TestAValueIsAlwaysText(t *testing.T) {
	for _, value := range awkwardValues {
		for line, want := range map[string]string{
			`type ${V}`:                  value,
			`type "<${V}>"`:              "<" + value + ">",
			`type '${V}${V}'`:            value + value,
			`type $'${V}\t.'`:            value + "\t.",
			`type a ${V} b`:              "a " + value + " b",
			`type $${V}`:                 "$" + value,
			`type 'C:\${V}'`:             `C:\` + value,
			`--json type ${V}`:           value,
			`$ tart-remote type -- ${V}`: value,
			`clipboard set ${V}`:         value,
			`exec ${V} ${V}`:             value + "|" + value,
		} {
			host, _, err := runOnFakeHost(t, "param OTHER x\nparam V\n"+line, "do", "--var", "V="+value)
			require.NoError(t, err, "%s with %q", line, value)
			assert.Equal(t, want, host.delivered(t), "%s with %q", line, value)
		}
	}
}

func TestAValueIsNoFlagBesideALocator(t *testing.T) {
	host, _, err := runOnFakeHost(t, "param V --absent\nfill --text ${V} ${V}\nexpect --text=${V}", "do")
	require.NoError(t, err)
	literal, _, err := runOnFakeHost(t, "fill --text=--absent -- --absent\nexpect --text=--absent", "do")
	require.NoError(t, err)
	assert.Equal(t, literal.batches, host.batches)
}

// Each prints <, the value, and >, as one word.
var guestLines = []string{
	`guest printf '<%s>' ${V}`,
	`guest printf '<%s>' "${V}"`,
	`guest printf '<%s>' '${V}'`,
	`guest printf '<%s>' $'${V}'`,
	`guest printf %s $'<\'${V}>' | sed "1s/'//"`,
	`guest printf %s "<${V}>" | cat`,
	`guest printf %s "$(printf '<%s>' ${V})"`,
	`guest 'cd /; printf "<%s>" ${V}'`,
	`guest 'printf "<%s>" "$unset${V}"'`,
	`guest "printf '<%s>' '${V}'"`,
	`guest 'printf %s "$(printf "<%s>" "${V}")"'`,
	`guest 'v=${V}; for w in "$v"; do printf "<%s>" "$w"; done'`,
	`guest $'true # it\'s\nprintf "<%s>" ${V}'`,
	`guest 'case ${V} in ${V}) printf "<%s>" ${V};; esac'`,
}

func assertShellsGet(t *testing.T, value string, commands []api.Command) {
	t.Helper()
	var code []string
	for _, command := range commands {
		code = append(code, command.Line)
	}
	for _, shell := range []string{"sh", "bash"} {
		out, err := exec.Command(shell, "-c", strings.Join(code, "\n")).CombinedOutput()
		require.NoError(t, err, "%s: %s", code, out)
		require.Equal(t, strings.Repeat("<"+value+">", len(guestLines)), string(out), code)
	}
}

func TestAValueReachesTheGuestsShellAsOneWord(t *testing.T) {
	values := slices.Clone(awkwardValues)
	for seed := range 10 {
		values = append(values, rapid.StringMatching("[ \"'\\\\\n$`(){};*#a]{4,12}").Example(seed))
	}
	for _, value := range values {
		host, _, err := runOnFakeHost(t, "param V\n"+strings.Join(guestLines, "\n"), "do", "--var", "V="+value)
		require.NoError(t, err)
		assertShellsGet(t, value, host.commands)
	}
}

func TestWhatIsNoParamIsLeftAsWritten(t *testing.T) {
	const declared = "param DIR app\nparam USER ann\nparam HOST h\n"
	for text, want := range map[string]string{
		`type '${x}'`:                                 "${x}",
		`guest echo ${HOME}`:                          "echo ${HOME}",
		declared + `type \${DIR}`:                     "${DIR}",
		declared + `type "a \${DIR} \${x}"`:           "a ${DIR} ${x}",
		declared + `type $'\x24{DIR}'`:                "${DIR}",
		declared + `type 'echo $DIR'`:                 "echo $DIR",
		declared + `type $HOME costs $5`:              "$HOME costs $5",
		declared + `guest echo ${HOME} ${x:-y} $USER`: "echo ${HOME} ${x:-y} $USER",
		declared + `guest echo \${DIR}`:               `echo \${DIR}`,
		declared + `guest 'echo \${DIR} "\${DIR}"'`:   `echo \${DIR} "\${DIR}"`,
		declared + `guest "echo \${DIR}"`:             "echo ${DIR}",
		declared + `guest 'dir=${DIR}; ls ${dir}'`:    "dir='app'; ls ${dir}",
		declared + `guest 'read -r a dir; ls ${dir}'`: "read -r a dir; ls ${dir}",
		declared + `exec -- sh -c 'echo ${1}' ${DIR}`: "sh|-c|echo ${1}|app",
		declared + "PARAM SUB ${DIR}/a\ntype ${SUB}":  "app/a",
		declared + "type " + script.Join("${DIR}"):    "${DIR}",
	} {
		host, _, err := runOnFakeHost(t, text, "do")
		require.NoError(t, err, text)
		assert.Equal(t, want, host.delivered(t), text)
	}
}

func TestAMistakeWithAParamRunsNothing(t *testing.T) {
	for line, cause := range map[string]string{
		"expect --text ${USRE} --absent":    "${USRE} is not declared; did you mean ${USER}?",
		"type '${x}'":                       `write \$`,
		"expect --text $USER --absent":      "$USER is not expanded; write ${USER}",
		`type "${USER:-a}"`:                 "not of the form ${NAME}",
		"type ${USER":                       "not of the form",
		"type ${}":                          "not of the form",
		"type ${LATER}":                     "used before its param, at line 6",
		"param SELF ${SELF}":                "used before its param, at line 5",
		"guest ls ${LATER}":                 "used before its param",
		"guest rm -r ${DRI}/*":              "did you mean ${DIR}?",
		"exec -- ls ${dir}":                 "did you mean ${DIR}?",
		"guest 'rm -r $DIR/*'":              "expanded only as ${DIR}",
		"guest ls ${DIR%/}":                 "expanded only as ${DIR}",
		"guest echo `ls ${DIR}`":            "might read its value as code",
		"guest echo $((${DIR} + 1))":        "might read its value as code",
		"guest echo ${x:-${DIR}}":           "might read its value as code",
		"guest echo $${DIR}":                "might read its value as code",
		`guest $'cat <<E\n${DIR}\nE'`:       "might read its value as code",
		`guest $'cat <<E; ls\n${DIR}\nE'`:   "might read its value as code",
		`guest $'true # ${DIR}'`:            "might read its value as code",
		`guest "echo $'${DIR}'"`:            "might read its value as code",
		`guest "echo '${DIR}"`:              "not valid shell code",
		"${USER} 1 2":                       "cannot name the command",
		"click --text ${EMPTY}":             "--text is empty",
		"screenshot ${EMPTY}":               "is empty",
		"key ${EMPTY}":                      "key",
		"type ${USER}'s and Bob's":          "would be lost; put all of the text in quotes",
		"type ${USER} #1":                   "in quotes: '${USER} #1'",
		"param USER bob":                    "already declared on line 2",
		"param NEEDED":                      "has no value; give --var NEEDED=VALUE",
		"param":                             "param takes NAME [DEFAULT]",
		"param A=b":                         "write no =",
		"param A two words":                 "in quotes",
		"param A “b”":                       "curly quotes",
		"param A b;":                        "; means nothing",
		"param 1A b":                        "not a name",
		"param my-name b":                   "not a name",
		"param ${USER} b":                   "not a name",
		"type --secret ${USER}":             "not taken from the command line",
		"type --secret 'hunter${hunter}'":   "may be the secret",
		"type --secret-env ${EMPTY}hunter2": "empty or not set",
	} {
		host, _, err := runOnFakeHost(t, "guest true\nparam USER ann\nparam DIR app\nparam EMPTY ''\n"+line+"\nparam LATER x", "do")
		require.Error(t, err, line)
		described := err.Error() + "; " + fixOf(t, err)
		assert.True(t, strings.HasPrefix(described, "line 5: "), described)
		assert.Contains(t, described, cause, line)
		assert.NotContains(t, described, "hunter")
		assert.True(t, api.Usage.Is(err), line)
		assert.Empty(t, host.commands, line)
	}
}

func TestAVarMustNameAParam(t *testing.T) {
	for given, cause := range map[string]string{"USRE=a": "did you mean --var USER?", "USER": "not NAME=VALUE", "=a": "not a name", "": "--var is empty"} {
		host, _, err := runOnFakeHost(t, "param USER ann\ntype ${USER}", "do", "--var", given)
		assert.Contains(t, fixOf(t, err)+err.Error(), cause)
		assert.True(t, api.Usage.Is(err))
		assert.Empty(t, host.batches)
	}
	host, _, err := runOnFakeHost(t, "param USER ann\ntype ${USER}", "do", "--var", "USER=first", "--var", "USER= a,b=c ")
	require.NoError(t, err)
	assert.Equal(t, " a,b=c ", host.delivered(t))
}

func TestAParamCanNameASecretsVariable(t *testing.T) {
	t.Setenv("PIN_OF_ANN", "${WHO}")
	host, _, err := runOnFakeHost(t, "param WHO ANN\ntype --secret-env PIN_OF_${WHO}", "do")
	require.NoError(t, err)
	assert.Equal(t, api.Typing{Text: "${WHO}", Secret: true, Variable: "PIN_OF_ANN"}, *host.batches[0].Steps[0].Type)
}

func TestAVarLosesTheCarriageReturnOfAFileOfVariables(t *testing.T) {
	host, _, err := runOnFakeHost(t, "param V\nexec ${V}", "do", "--var", "V= a\r\nb \r")
	require.NoError(t, err)
	assert.Equal(t, " a\r\nb ", host.delivered(t))
}

func TestAnEmptyCountIsNotLeftOut(t *testing.T) {
	_, _, err := runOnFakeHost(t, "param V ''\nexpect --text Row --count ${V}", "do")
	require.ErrorContains(t, err, "--count")
}
