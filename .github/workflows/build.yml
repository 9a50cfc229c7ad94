name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  PIP_CONSTRAINT: constraints.txt
  PIP_BUILD_CONSTRAINT: constraints.txt

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container:
      # The program runs on systems at least as new as the one that it was built on.
      image: debian:12
      # The last check mounts directories and makes a network namespace.
      options: --privileged
    steps:
      - uses: actions/checkout@v7
      - name: Install the tools
        run: |
          apt-get update
          apt-get install -y --no-install-recommends bzip2 ca-certificates debootstrap dpkg-dev strace
      - name: Install micromamba, with which .ci/run installs Python
        uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
          generate-run-shell: false
      - name: Test, build the bundle and run its self-test
        run: bash .ci/run
      - name: Make the package and the archive
        run: .venv/bin/python packaging/build.py --installers-only linux
      - name: Run the self-test in a new Debian, offline
        run: packaging/linux/check-in-debian.sh
      - uses: actions/upload-artifact@v7
        with:
          name: linux
          path: |
            dist/*.deb
            dist/*.tar.gz
          if-no-files-found: error

  windows:
    runs-on: windows-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: choco install nsis --no-progress --yes
      - run: python -m pip install -e ".[test,package]"
      - run: python -m pytest
        env:
          # Qt's offscreen platform does not ask Windows for its fonts.
          QT_QPA_FONTDIR: C:\Windows\Fonts
      - name: Build, and sign if a command for that is set
        run: python packaging/build.py
        env:
          TRACEAUDIT_SIGN_COMMAND: ${{ secrets.WINDOWS_SIGN_COMMAND }}
      - name: Install, run the self-test, upgrade and uninstall
        run: python -m windows.check_installer
        working-directory: packaging
      - uses: actions/upload-artifact@v7
        with:
          name: windows
          path: |
            dist/*-setup.exe
            dist/*.zip
          if-no-files-found: error

  macos:
    runs-on: macos-latest
    timeout-minutes: 60
    env:
      TRACEAUDIT_SIGN_IDENTITY: ${{ secrets.MACOS_SIGN_IDENTITY }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: python -m pip install -e ".[test,package]"
      - run: python -m pytest
      - name: Load the signing certificate (optional)
        if: env.TRACEAUDIT_SIGN_IDENTITY != ''
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: |
          keychain="$RUNNER_TEMP/signing.keychain-db"
          base64 --decode <<<"$CERTIFICATE" >"$RUNNER_TEMP/signing.p12"
          security create-keychain -p "$PASSWORD" "$keychain"
          security set-keychain-settings "$keychain"
          security unlock-keychain -p "$PASSWORD" "$keychain"
          security import "$RUNNER_TEMP/signing.p12" -k "$keychain" -P "$PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$PASSWORD" "$keychain"
          security list-keychains -d user -s "$keychain"
      - run: python packaging/build.py
      - name: Notarise (optional)
        if: env.TRACEAUDIT_SIGN_IDENTITY != ''
        env:
          APPLE_ID: ${{ secrets.APPLE_ID }}
          PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
          TEAM: ${{ secrets.APPLE_TEAM_ID }}
        run: |
          codesign --sign "$TRACEAUDIT_SIGN_IDENTITY" --timestamp dist/*.dmg
          xcrun notarytool submit dist/*.dmg --apple-id "$APPLE_ID" --password "$PASSWORD" --team-id "$TEAM" --wait
          xcrun stapler staple dist/*.dmg
      - name: Run the self-test from the disk image
        run: |
          hdiutil attach dist/*.dmg -readonly -nobrowse -mountpoint "$RUNNER_TEMP/image"
          "$RUNNER_TEMP/image/TraceAudit.app/Contents/MacOS/traceaudit" self-test
      - uses: actions/upload-artifact@v7
        with:
          name: macos
          path: dist/*.dmg
          if-no-files-found: error
