"""What every layer needs from the machine: child processes, compiled kernels, files and users' own parts."""
