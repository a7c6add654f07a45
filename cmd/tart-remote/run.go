package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"tart-remote/internal/agent"
	"tart-remote/pkg/api"
)

const (
	maxTaskBytes = 100_000
	maxTurns     = 10_000
	maxTokens    = 1_000_000_000
)

func runCommands() []command {
	return []command{{
		name: "run", args: "TASK", maxArgs: anyNumber, ignoresNamedVM: true, notInScripts: true,
		summary: "have a language model do a task in a VM, and print its answer",
		details: "Without --vm it makes a VM of its own, and deletes it at the end. It pauses before an\n" +
			"action that sends, pays, deletes, installs or accepts terms, and when a budget is used up.\n" +
			"On a terminal it then asks. Elsewhere it exits 6, and prints the command that resumes it.\n" +
			"The key comes from the provider's usual variable, such as ANTHROPIC_API_KEY.\nA TASK of - is read from stdin.",
		flags:      slices.Concat(modelFlags(), taskFlags(), budgetFlags(), resumeFlags(), webFlags(), []cli.Flag{switchFlag("list", "list the runs")}, runVMFlags()),
		checkWords: checkRunWords,
		parse:      parseRun,
	}}
}

func modelFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("model", "the `PROVIDER/MODEL`; the provider compatible is any Chat Completions server"),
		textFlag("base-url", "reach the provider at this `URL`"),
		withDefault(textFlag("coordinates", "the `UNIT` of the model's points: pixels, or grid for 0 to 999"), "the provider's"),
	}
}

func taskFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringSliceFlag{Name: "attach", KeepSpace: true, Usage: "copy this `FILE` or folder into the guest first; may be repeated"},
		withDefault(textFlag("out", "save the files that the model delivers in this `FOLDER`"), "run-ID"),
		textFlag("save-test", "write what worked to this new `FILE`, as a script for test"),
	}
}

func budgetFlags() []cli.Flag {
	return []cli.Flag{
		withDefault(textFlag("max-turns", "pause after this `NUMBER` of the model's replies"), strconv.Itoa(agent.DefaultTurns)),
		withDefault(textFlag("max-tokens", "pause after this `NUMBER` of tokens, in and out"), strconv.Itoa(agent.DefaultTokens)),
		withDefault(textFlag("timeout", "pause after this much working `TIME`"), "30m"),
	}
}

func resumeFlags() []cli.Flag {
	return []cli.Flag{
		textFlag("resume", "go on with the paused or interrupted run of this `ID`"),
		switchFlag("approve", "with --resume: allow the one action that it waits with, or answer yes"),
		textFlag("pause", "with --approve: approve nothing unless the run is at the pause of this `NUMBER`"),
		switchFlag("deny", "with --resume: refuse that action, or answer no"),
		textFlag("reply", "with --resume: tell the model this `TEXT`, which approves nothing"),
	}
}

func webFlags() []cli.Flag {
	return []cli.Flag{switchFlag("web", "serve the page of view --web, print its address on stderr, and wait there at each pause"), portFlag()}
}

// runVMFlags describe a run's own VM.
func runVMFlags() []cli.Flag {
	return append(without(leaseFlags(), "timeout", "ttl"),
		withDefault(textFlag("boot-timeout", "give the boot this much `TIME`", "TART_BOOT_TIMEOUT"), "10m"),
		withDefault(textFlag("ttl", "keep the run's own VM for this `TIME` after a pause or a kill"), "1h"))
}

// checkRunWords refuses the flags that would have no effect.
func checkRunWords(line sortedWords) error {
	refuse := func(why string, groups ...[]cli.Flag) error {
		for _, flag := range slices.Concat(groups...) {
			if name := flag.Names()[0]; line.has(name) {
				return fmt.Errorf("--%s %s", name, why)
			}
		}
		return nil
	}
	if err := checkPortHasWeb(line); err != nil {
		return err
	}
	switch {
	case (line.has("list") || line.has("resume")) && len(line.args) > 0:
		return fmt.Errorf("run did not expect %q: --list and --resume take no task", line.args[0])
	case len(line.args) > 1:
		return api.Errorf(api.Usage, "run did not expect %q: it takes one TASK", line.args[1]).WithFix("put the task in quotes, and give each file its own --attach")
	case line.has("list"):
		return refuse("does not go with --list", modelFlags(), taskFlags(), budgetFlags(), resumeFlags(), webFlags(), runVMFlags())
	case line.has("resume"):
		return refuse("does not go with --resume: a run keeps what it was started with", taskFlags(), without(runVMFlags(), "keychain-stdin"))
	case line.has("vm") || strings.TrimSpace(os.Getenv("TART_VM")) != "":
		return cmp.Or(refuse("needs --resume ID", resumeFlags()), refuse("is for a VM that the run makes, but --vm or TART_VM names one to use", runVMFlags()))
	}
	return refuse("needs --resume ID", resumeFlags())
}

// runJob starts a run or resumes one.
type runJob struct {
	// resume is empty for a new run.
	resume agent.ID
	answer agent.Answer
	pause  int
	budget agent.Budget
	// These are as the user wrote them, or empty.
	model, baseURL string
	coordinates    coordinateUnit
	web            bool
	port           int

	task agent.Task
}

type coordinateUnit string

const (
	inPixels coordinateUnit = "pixels"
	onGrid   coordinateUnit = "grid"
)

func parseRun(c *cli.Context) (job, error) {
	if c.Bool("list") {
		return jobFunc(listRuns), nil
	}
	j := runJob{web: c.Bool("web"), model: setting(c, "model"), baseURL: setting(c, "base-url"), task: agent.Task{
		Goal: c.Args().First(), Attachments: c.StringSlice("attach"), Out: setting(c, "out"), SaveTest: setting(c, "save-test"),
	}}
	own := agent.Disposable{Provision: setting(c, "provision")}
	answer, err := readAnswer(c)
	if j.answer, err = answer, cmp.Or(err,
		parsePort(c, &j.port),
		parseFlag(c, "resume", &j.resume, agent.ParseID),
		parseFlag(c, "pause", &j.pause, between(1, anyNumber)),
		parseFlag(c, "coordinates", &j.coordinates, oneOf(inPixels, onGrid)),
		parseFlag(c, "max-turns", &j.budget.Turns, between(1, maxTurns)),
		parseFlag(c, "max-tokens", &j.budget.Tokens, between(1, maxTokens)),
		parseFlag(c, "timeout", &j.budget.Time, api.ParseDuration),
		parseFlag(c, "boot-timeout", &own.BootTimeout, api.ParseDuration),
	); err != nil {
		return nil, err
	}
	switch {
	case j.resume != "":
	case c.NArg() == 0:
		return nil, errors.New("run needs a TASK, or --resume ID, or --list")
	case j.model == "":
		return nil, errors.New("run needs --model PROVIDER/MODEL")
	case namesStdout(j.task.SaveTest) || namesStdout(j.task.Out):
		return nil, errors.New("--save-test and --out need paths, because stdout has the answer")
	}
	isDisposable := setting(c, "vm") == ""
	return parseUp(func(ctx context.Context, s *session, req api.UpRequest) error {
		if isDisposable {
			own.Settings, own.From, own.Wait, own.TTL = req.Settings, req.From, req.Wait, cmp.Or(req.TTL, agent.DefaultTTL)
			j.task.Disposable = &own
		}
		return j.run(ctx, s, api.UpRequest{Target: req.Target, Keychain: req.Keychain, Registry: req.Registry})
	})(c)
}

func readAnswer(c *cli.Context) (agent.Answer, error) {
	answer := agent.Answer{Text: setting(c, "reply")}
	switch approves, denies := c.Bool("approve"), c.Bool("deny"); {
	case approves && denies, (approves || denies) && answer.Text != "":
		return answer, errors.New("give only one of --approve, --deny and --reply")
	case approves:
		answer.Verdict = agent.Approve
	case denies:
		answer.Verdict = agent.Deny
	}
	return answer, nil
}

// readGoal takes the task from stdin if it is given as "-".
func (s *session) readGoal(ctx context.Context, given string) (_ string, err error) {
	if given == "-" {
		if given, err = s.readStdin(ctx, maxTaskBytes); err != nil {
			return "", err
		}
	}
	switch goal := strings.TrimSpace(strings.TrimPrefix(strings.ReplaceAll(given, "\r\n", "\n"), "\ufeff")); {
	case len(given) > maxTaskBytes:
		return "", api.Errorf(api.Usage, "the task is over the limit of %d bytes", maxTaskBytes).WithFix("put the details in a file, and give that with --attach")
	case goal == "":
		return "", api.Errorf(api.Usage, "the task is empty")
	case !utf8.ValidString(goal):
		return "", api.Errorf(api.Usage, "the task is not valid UTF-8")
	default:
		return goal, nil
	}
}
