package main

func superviseCommands() []command { return nil }
