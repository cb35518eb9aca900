# Completion of auger for bash. It works with or without the package bash-completion.
# shellcheck shell=bash disable=SC2154

# _auger_command COMMAND sets `options`, and the offers `first` and `later` for its operands.
# _auger_value COMMAND OPTION sets the offer `value`, or fails if the option takes none.
# %COMMANDS%

# _auger_offer OFFER WORD
_auger_offer() {
    case $1 in
    words*) mapfile -t COMPREPLY < <(compgen -W "${1#words}" -- "$2") ;;
    pids)
        local processes=(/proc/[0-9]*)
        mapfile -t COMPREPLY < <(compgen -W "${processes[*]#/proc/}" -- "$2")
        ;;
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    esac
}

# The words from number $1 on are the command line of the program to profile.
_auger_program() {
    if declare -F _command_offset >/dev/null; then
        _command_offset "$1"
    elif (($1 == COMP_CWORD)); then
        compopt -o filenames
        mapfile -t COMPREPLY < <(compgen -c -- "${COMP_WORDS[COMP_CWORD]}")
    else
        compopt -o default
    fi
}

_auger() {
    local command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]}
    local options first later value at options_ended=''
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _auger_offer "words $_auger_commands --help --version" "$word"
        ((${#COMPREPLY[@]})) || _auger_program 1
        return
    elif [[ $command == -- ]]; then
        _auger_program 2
        return
    elif ! _auger_command "$command"; then
        _auger_program 1
        return
    fi

    for ((at = 2; at < COMP_CWORD; at++)); do
        if [[ $options_ended || ${COMP_WORDS[at]} != -?* ]]; then
            [[ $first == program ]] && break
            first=$later
        elif [[ ${COMP_WORDS[at]} == -- ]]; then
            options_ended=yes
        elif _auger_value "$command" "${COMP_WORDS[at]}"; then
            # bash makes words of = and :, so that --events=5:15 is five.
            [[ ${COMP_WORDS[++at]} == = ]] && ((at++))
            while [[ ${COMP_WORDS[at + 1]-} == [:=] ]]; do
                ((at++))
                [[ $COMP_LINE == *"${COMP_WORDS[at - 1]}${COMP_WORDS[at]} "* ]] || ((at++))
            done
            if ((at >= COMP_CWORD)); then
                _auger_offer "$value" "${word#=}"
                return
            fi
        fi
    done
    if ((at == COMP_CWORD)) && [[ ! $options_ended && $word == -* ]]; then
        _auger_offer "words $options" "$word"
    elif [[ $first == program ]]; then
        _auger_program "$at"
    else
        _auger_offer "$first" "$word"
    fi
}

complete -F _auger auger
