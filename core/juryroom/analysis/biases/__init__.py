"""Whether something other than an answer's merit sways a judge. docs/biases.md gives the reasons."""
