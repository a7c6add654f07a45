package main

func withCommands() []command { return nil }
