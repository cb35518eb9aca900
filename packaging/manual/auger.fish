# Completion of auger for fish.

function __auger_command
    set -l words (commandline -opc)
    contains -- "$words[2]" $__auger_commands; and echo $words[2]
end

function __auger_needs_command
    test (count (commandline -opc)) -eq 1
end

function __auger_runs_program
    set -l command (__auger_command)
    test -z "$command"; or contains -- $command $__auger_launchers
end

# The operands before the cursor, one a line. Those of a launcher are the program's command line.
function __auger_operands
    set -l words (commandline -opc)[2..-1]
    set -l command (__auger_command)
    set -l valued __auger_valued_$command
    test -n "$command"; and set -e words[1]
    while set -q words[1]
        if test "$words[1]" = --
            set -e words[1]
            break
        else if contains -- $words[1] $$valued
            set -e words[1]
        else if not string match -q -- '-?*' $words[1]
            __auger_runs_program; and break
            printf '%s\n' $words[1]
        end
        set -e words[1]
    end
    for word in $words
        printf '%s\n' $word
    end
end

function __auger_takes_options -a name
    set -l command (__auger_command)
    test "$command" = $name; or return
    not __auger_runs_program; or test (count (__auger_operands)) -eq 0
end

function __auger_at_operand -a name comparison number
    set -l command (__auger_command)
    test "$command" = $name; and test (count (__auger_operands)) $comparison $number
end

function __auger_program
    set -l token (commandline -ct)
    set -l words (string escape -- (__auger_operands) '')[1..-2]
    # Right after `auger`, the commands are not to be buried under every program there is.
    if __auger_needs_command; and string match -q -- "$token*" $__auger_commands
        return
    end
    if test -n "$words"; or not string match -q -- '-*' "$token"
        complete --do-complete=(string join -- ' ' $words "$token")
    end
end

complete -c auger -f
complete -c auger -n __auger_runs_program -a '(__auger_program)'
complete -c auger -n __auger_needs_command -l help -d 'list the commands'
complete -c auger -n __auger_needs_command -l version -d 'print the versions'
# %COMMANDS%
