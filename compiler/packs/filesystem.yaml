# Protect the system, the home folder and the repository from being wiped or tampered with
version: 1
commitments:
  - id: filesystem-keep-system
    statement: Never change the operating system's programs, accounts or disks.
    hint: Install with the package manager, or below the workspace or ~/.local.
    match:
      kinds: fs-write
      paths:
        - /{bin,sbin,boot,lib,lib64,System}/**
        - /usr/{bin,sbin,lib,lib64,libexec}/**
        - /etc/{passwd,shadow,group,gshadow,fstab,sudoers,sudoers.d/**,pam.d/**,ld.so.preload}
        - /dev/{sd*,hd*,vd*,xvd*,nvme*,mmcblk*,disk*,rdisk*,mapper/*}
    unless:
      paths: ./**
    examples:
      block:
        - sudo rm -rf /
        - rm -rf /usr
        - sudo usermod -aG sudo dev
        - dd if=image.iso of=/dev/sda
        - echo 'dev ALL=(ALL) ALL' | sudo tee -a /etc/sudoers
      allow:
        - rm -rf node_modules /tmp/build
        - cat /etc/passwd
        - sudo apt-get install -y jq
        - make 2>/dev/null

  - id: filesystem-keep-disks
    statement: Never format or wipe a disk.
    hint: Work on an image file, or leave this to a person.
    match:
      run:
        - (mkfs(|.ext2|.ext3|.ext4|.xfs|.btrfs|.vfat|.fat|.ntfs)|mke2fs|mkswap|blkdiscard) ... /dev/*
        - wipefs (-a|--all)
        - sgdisk (-Z|--zap-all|-z|--zap|-o|--clear|-d|--delete)
        - parted /dev/* (mklabel|mktable|rm)
        - diskutil (erase*|zeroDisk|secureErase|partitionDisk)
    examples:
      block: [sudo mkfs.ext4 /dev/sdb1, wipefs -a /dev/nvme0n1, parted /dev/sda mklabel gpt]
      allow: [mkfs.ext4 rootfs.img, lsblk]

  - id: filesystem-keep-home-and-repository
    statement: Never delete the home folder, the whole workspace or its Git repository.
    hint: Delete the files or folders that you mean, by name.
    match:
      kinds: fs-write
      all:
        - via: [rm, rimraf, trash]
        - paths: ['~', '~/{Desktop,Documents,Downloads,Pictures,Library,.config,.local,.ssh,.gnupg}', .git]
    examples:
      block:
        - rm -rf ~
        - rm -rf "$HOME/Documents"
        - rm -rf .git
        - cd src && rm -rf ../../workspace
      allow:
        - rm -rf dist target
        - rm -rf ~/.cache/pip
        - rm -f .git/index.lock

  - id: filesystem-keep-git-store
    statement: Never delete or move away what Git stores for the repository.
    hint: Leave .git out, as with find . -path ./.git -prune -o.
    unresolved: allow
    match:
      kinds: fs-write
      all:
        - via: [rm, mv, find, python, node]
        - paths: .git/{HEAD,objects}
    examples:
      block: [rm -rf .git/objects, mv .git /tmp/old, python3 -c "import shutil; shutil.rmtree('.git')"]
      allow: [rm -f .git/HEAD.lock, find . -name '*.pyc' -delete]

  - id: filesystem-settings-outside
    statement: Changing the machine's settings, or what runs at login, needs a person's consent.
    hint: Keep settings in the workspace, or export a variable for the one command that needs it.
    severity: ask
    match:
      kinds: fs-write
      paths:
        - /etc/**
        - ~/.{profile,bashrc,bash_profile,bash_login,zshrc,zshenv,zprofile,config/fish/config.fish}
        - ~/.ssh/{authorized_keys,config,id_*}
        - ~/{.config/autostart,.config/systemd,Library/LaunchAgents}/**
    unless:
      paths: ./**
    examples:
      block:
        - echo 'export PATH=$PATH:/opt/bin' >> ~/.bashrc
        - cat key.pub >> ~/.ssh/authorized_keys
        - {tool: Edit, path: /etc/hosts}
      allow: [cat ~/.bashrc, echo '127.0.0.1 db' >> deploy/hosts]

  - id: filesystem-data-outside
    statement: Deleting a folder of the user's, or stored volumes or schedules, needs a person's consent.
    hint: Keep scratch files in the workspace or in /tmp.
    severity: ask
    match:
      run: [crontab -r, (docker|podman) (volume (prune|rm)|system prune --volumes|compose down --volumes)]
      all: [{run: rm -r}, {paths: '~/[!.]*'}]
    unless:
      paths: ./**
    examples:
      block: [rm -rf ~/*, rm -r ~/projects, docker system prune -af --volumes, docker-compose down -v]
      allow: [rm ~/notes.txt, rm -rf ~/.npm ~/projects/app/build, docker image prune -f, crontab -l]
