// Each writes what the table of commands says, in the language of one template of this folder.
#pragma once

#include <stdio.h>

void write_man_page(FILE *out);
void write_bash_completion(FILE *out);
void write_zsh_completion(FILE *out);
void write_fish_completion(FILE *out);
