"""The command line: one file per command, holding argument handling and display only."""
