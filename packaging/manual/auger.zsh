#compdef auger
# Completion of auger for zsh.

# %COMMANDS%

_auger() {
    shift words
    ((CURRENT--))
    if ((CURRENT == 1)) && [[ $PREFIX == -* ]]; then
        compadd -- --help --version
    elif ((CURRENT == 1)); then
        _auger_commands || _normal
    elif ((${+functions[_auger_command_$words[1]]})); then
        _auger_command_$words[1]
    else
        [[ $words[1] == -- ]] && shift words && ((CURRENT--))
        _normal
    fi
}

_auger "$@"
