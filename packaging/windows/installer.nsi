; Installs for the current user alone, so it needs no administrator. installers.py defines the ${VALUES}.
; Silent use: setup.exe /S [/D=folder], and Uninstall.exe /S.

!ifdef NSIS_WIN32_MAKENSIS
  Unicode true
!else
  ; NSIS for Windows comes with 32-bit installers only, and a Wine without 32-bit support cannot run those.
  Target amd64-unicode
!endif

!include LogicLib.nsh
!include MUI2.nsh
!include WinVer.nsh
!include x64.nsh

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\${NAME}"
!define CLASSES "Software\Classes"
!define APPLICATION "${CLASSES}\Applications\${WINDOWED}"
!define UNINSTALLER "Uninstall.exe"
!define OPEN '"$INSTDIR\${WINDOWED}" "%1"'

Name "${NAME}"
OutFile "${SETUP}"
InstallDir "$LOCALAPPDATA\Programs\${NAME}"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" InstallLocation
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off
BrandingText "${NAME} ${VERSION}"

VIProductVersion "${VERSION}.0"
VIAddVersionKey /LANG=0 ProductName "${NAME}"
VIAddVersionKey /LANG=0 ProductVersion "${VERSION}"
VIAddVersionKey /LANG=0 FileDescription "${NAME} Setup"
VIAddVersionKey /LANG=0 FileVersion "${VERSION}"
VIAddVersionKey /LANG=0 LegalCopyright "The ${NAME} authors"

!ifdef SIGN
  !finalize '${SIGN} "%1"' = 0
  !uninstfinalize '${SIGN} "%1"' = 0
!endif

!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEFINISHPAGE_BITMAP "${PANEL}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\${WINDOWED}"
!define MUI_FINISHPAGE_RUN_TEXT "Open ${NAME}"
!define MUI_DIRECTORYPAGE_TEXT_TOP "${NAME} will be installed for you alone, in the folder below. \
  This needs no administrator rights and no network."
!define MUI_UNCONFIRMPAGE_TEXT_TOP "${NAME} will be removed from the folder below. \
  Your logs, projects, workbooks and settings are kept."
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing. Going on would leave it with half of its files.
!macro WaitUntilClosed PROGRAM
  ${DoWhile} ${FileExists} "${PROGRAM}"
    ClearErrors
    FileOpen $9 "${PROGRAM}" a
    ${IfNot} ${Errors}
      FileClose $9
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION \
        "${NAME} is open. Save your work and close it, then choose Retry." /SD IDCANCEL IDCANCEL`
      Abort "${NAME} is still open. Nothing was changed."
    ${EndIf}
  ${Loop}
!macroend

!macro WaitUntilAllClosed DIRECTORY
  !insertmacro WaitUntilClosed "${DIRECTORY}\${WINDOWED}"
  !insertmacro WaitUntilClosed "${DIRECTORY}\${CONSOLE}"
!macroend

!macro RegisterFileType ID DESCRIPTION
  WriteRegStr HKCU "${CLASSES}\${ID}" "" "${DESCRIPTION}"
  WriteRegStr HKCU "${CLASSES}\${ID}\DefaultIcon" "" "$INSTDIR\${WINDOWED},0"
  WriteRegStr HKCU "${CLASSES}\${ID}\shell\open\command" "" '${OPEN}'
!macroend

!macro NotifyAssociationChange
  System::Call "shell32::SHChangeNotify(i 0x08000000, i 0, p 0, p 0)"
!macroend

Function .onInit
  ; Build 17763 is Windows 10 version 1809, the oldest that Qt supports.
  ${IfNot} ${AtLeastWin10}
  ${OrIfNot} ${AtLeastBuild} 17763
  ${OrIfNot} ${RunningX64}
    MessageBox MB_ICONSTOP "${NAME} needs 64-bit Windows 10 version 1809 or later." /SD IDOK
    Abort
  ${EndIf}
FunctionEnd

; Only the installed version's own uninstaller knows which files are its.
Function RemoveInstalledVersion
  ReadRegStr $0 HKCU "${UNINSTALL_KEY}" InstallLocation
  ${If} $0 != ""
  ${AndIf} ${FileExists} "$0\${UNINSTALLER}"
    !insertmacro WaitUntilAllClosed $0
    DetailPrint "Removing the installed version"
    ClearErrors
    ExecWait '"$0\${UNINSTALLER}" /S _?=$0' $1
    ${If} ${Errors}
    ${OrIf} $1 != 0
      Abort "The installed version could not be removed."
    ${EndIf}
    Delete "$0\${UNINSTALLER}"
    RMDir $0
  ${EndIf}
FunctionEnd

; Checked first, so that a wrong folder does not cost the user the version that they have.
Function RequireWritableDirectory
  ClearErrors
  CreateDirectory $INSTDIR
  GetTempFileName $0 $INSTDIR
  ${If} ${Errors}
    MessageBox MB_ICONSTOP "You cannot write to $INSTDIR. Run Setup again and keep the folder that it suggests." \
      /SD IDOK
    Abort "Nothing was changed."
  ${EndIf}
  Delete $0
FunctionEnd

Section
  !insertmacro WaitUntilAllClosed $INSTDIR
  Call RequireWritableDirectory
  Call RemoveInstalledVersion

  SetOutPath $INSTDIR
  File /r "${FILES}"
  WriteUninstaller "$INSTDIR\${UNINSTALLER}"
  ; The shortcut starts in this folder.
  SetOutPath $PROFILE
  CreateShortcut "$SMPROGRAMS\${NAME}.lnk" "$INSTDIR\${WINDOWED}"

  !insertmacro RegisterFileType "${NAME}.Project" "${NAME} project"
  WriteRegStr HKCU "${CLASSES}\${SUFFIX}" "" "${NAME}.Project"
  ; Logs only gain an entry under "Open with": they keep the program that opens them now.
  !insertmacro RegisterFileType "${NAME}.Log" "Event log"
  WriteRegStr HKCU "${CLASSES}\.xes\OpenWithProgids" "${NAME}.Log" ""
  WriteRegStr HKCU "${APPLICATION}\shell\open\command" "" '${OPEN}'
  WriteRegStr HKCU "${APPLICATION}\SupportedTypes" ".csv" ""
  WriteRegStr HKCU "${APPLICATION}\SupportedTypes" ".parquet" ""
  WriteRegStr HKCU "${APPLICATION}\SupportedTypes" ".xlsx" ""
  !insertmacro NotifyAssociationChange

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "${NAME}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\${WINDOWED}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" Publisher "${NAME}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\${UNINSTALLER}"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\${UNINSTALLER}" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize ${KILOBYTES}
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
SectionEnd

Section Uninstall
  !insertmacro WaitUntilAllClosed $INSTDIR
  !include "${REMOVALS}"
  Delete "$INSTDIR\${UNINSTALLER}"
  RMDir $INSTDIR
  Delete "$SMPROGRAMS\${NAME}.lnk"

  ReadRegStr $0 HKCU "${CLASSES}\${SUFFIX}" ""
  ${If} $0 == "${NAME}.Project"
    DeleteRegKey HKCU "${CLASSES}\${SUFFIX}"
  ${EndIf}
  DeleteRegValue HKCU "${CLASSES}\.xes\OpenWithProgids" "${NAME}.Log"
  DeleteRegKey /ifempty HKCU "${CLASSES}\.xes\OpenWithProgids"
  DeleteRegKey /ifempty HKCU "${CLASSES}\.xes"
  DeleteRegKey HKCU "${CLASSES}\${NAME}.Project"
  DeleteRegKey HKCU "${CLASSES}\${NAME}.Log"
  DeleteRegKey HKCU "${APPLICATION}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
  !insertmacro NotifyAssociationChange
SectionEnd
