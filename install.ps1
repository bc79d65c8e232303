<#
.SYNOPSIS
Installs kitpin for this user, without administrator rights, and hands its other arguments to `kitpin install`.

.DESCRIPTION
install.ps1 [--bin-dir DIR] [--add-to-path] [--only-kitpin] [ARGUMENTS OF `kitpin install`]
install.ps1 [--bin-dir DIR] --uninstall

From a checkout it builds kitpin. With KITPIN_RELEASE set to a release's address or folder, it fetches the binary for
this machine and checks its digest. With no arguments for kitpin, it starts the guided installer.
In a project, or with -C DIR, it installs only a kitpin that the project's `requires-kitpin` admits.

It runs in Windows PowerShell 5.1 and in PowerShell 7, also when piped into Invoke-Expression.
#>

# A scope of its own, so that nothing leaks into the session that pipes it in.
& {
    param([string[]]$Words, [string]$Checkout)

    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'
    $onWindows = [IO.Path]::DirectorySeparatorChar -eq '\'
    $program = if ($onWindows) { 'kitpin.exe' } else { 'kitpin' }

    function Say([string]$Text) { [Console]::Error.WriteLine($Text) }
    function Fail([string]$What, [string]$Hint) { throw "$What`n`nhint: $Hint" }

    function Build-Kitpin {
        if (-not (Get-Command cargo -ErrorAction SilentlyContinue)) {
            Fail 'building kitpin needs Rust, and `cargo` is not on PATH' 'install Rust with rustup, or set KITPIN_RELEASE'
        }
        $target = if ($env:CARGO_TARGET_DIR) { $env:CARGO_TARGET_DIR } else { Join-Path $Checkout 'target' }
        # 5.1 turns what a program writes to a redirected stderr into errors.
        $ErrorActionPreference = 'Continue'
        $settings = Join-Path (Join-Path $Checkout '.cargo') 'checkout.toml'
        cargo build --config $settings --profile checkout --locked --manifest-path (Join-Path $Checkout 'Cargo.toml') --target-dir $target | Out-Host
        if ($LASTEXITCODE -ne 0) { Fail 'kitpin did not build' 'the message is above; it needs a C compiler, as in the Visual Studio Build Tools' }
        Join-Path (Join-Path $target 'checkout') $program
    }

    function Get-Credentials([Uri]$Address) {
        $name, $password = $Address.UserInfo.Split([char[]]':', 2) | ForEach-Object { [Uri]::UnescapeDataString($_) }
        New-Object Net.NetworkCredential($name, $password)
    }

    # Addresses may hold passwords, so no message shows them.
    function Get-ReleaseFile([string]$Name, [string]$Folder) {
        $file = Join-Path $Folder $Name
        try {
            if ($env:KITPIN_RELEASE -notmatch '://') {
                Copy-Item -LiteralPath (Join-Path $env:KITPIN_RELEASE $Name) -Destination $file
                return $file
            }
            $address = [Uri]"$($env:KITPIN_RELEASE.TrimEnd('/'))/$Name"
            [Net.ServicePointManager]::SecurityProtocol = [Net.ServicePointManager]::SecurityProtocol -bor [Net.SecurityProtocolType]::Tls12
            $client = New-Object Net.WebClient
            if ($address.UserInfo) { $client.Credentials = Get-Credentials $address }
            # 5.1 reads none of these variables by itself.
            $proxy = "$($address.Scheme)_proxy", "$($address.Scheme)_proxy".ToUpper(), 'all_proxy', 'ALL_PROXY' |
                ForEach-Object { [Environment]::GetEnvironmentVariable($_) } | Where-Object { $_ } | Select-Object -First 1
            $direct = "$env:no_proxy,$env:NO_PROXY".Split(',') | ForEach-Object { $_.Trim().TrimStart('.') } |
                Where-Object { $_ -and ($_ -eq '*' -or $address.Host -eq $_ -or $address.Host.EndsWith(".$_")) }
            if ($proxy -and -not $direct) {
                $proxy = [Uri]$(if ($proxy -match '://') { $proxy } else { "http://$proxy" })
                $client.Proxy = New-Object Net.WebProxy("$($proxy.Scheme)://$($proxy.Authority)")
                if ($proxy.UserInfo) { $client.Proxy.Credentials = Get-Credentials $proxy }
            }
            $client.DownloadFile($address, $file)
            $file
        } catch {
            $why = $_.Exception.GetBaseException().Message -replace '://[^/@ ]*@', '://***@'
            Fail "cannot get ``$Name`` from the release: $why" 'check KITPIN_RELEASE and the proxy'
        }
    }

    function Get-Kitpin([string]$Folder) {
        $machine = if ($onWindows) { "$env:PROCESSOR_ARCHITEW6432$env:PROCESSOR_ARCHITECTURE" } else { uname -m }
        $arch = if ($machine -match '^(arm64|aarch64)') { 'aarch64' } else { 'x86_64' }
        $system = if ($onWindows) { 'pc-windows-msvc.zip' } elseif ((uname -s) -eq 'Darwin') { 'apple-darwin.tar.gz' } else { 'unknown-linux-musl.tar.gz' }
        $name = "kitpin-$arch-$system"
        $line = Get-Content -LiteralPath (Get-ReleaseFile 'SHA256SUMS' $Folder) | Where-Object { $_ -match " \*?$([regex]::Escape($name))$" }
        $expected = if ($line) { "$line".Split(' ')[0] } else { 'nothing' }
        $archive = Get-ReleaseFile $name $Folder
        $found = (Get-FileHash -LiteralPath $archive -Algorithm SHA256).Hash.ToLower()
        if ($found -ne $expected) {
            Fail "``$name`` has the SHA-256 $found, and SHA256SUMS says $expected" 'nothing was installed; check KITPIN_RELEASE'
        }
        if ($onWindows) { Expand-Archive -LiteralPath $archive -DestinationPath $Folder } else { tar -xzf $archive -C $Folder kitpin }
        Join-Path $Folder $program
    }

    # A kitpin that is too old to know `requires-kitpin` does not know the command that checks it either.
    function Assert-SuitsProject([string]$Binary, [string[]]$Arguments) {
        $folder = '.'
        for ($index = 0; $index -lt $Arguments.Count; $index++) {
            if ($Arguments[$index] -cmatch '^-C=?(.*)$') { $folder = if ($Matches[1]) { $Matches[1] } else { $Arguments[++$index] } }
        }
        if ($folder) { $folder = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($folder) }
        while ($folder -and -not (Test-Path -LiteralPath (Join-Path $folder 'kitpin.toml'))) { $folder = [IO.Path]::GetDirectoryName($folder) }
        if (-not $folder) { return }
        $file = Join-Path $folder 'kitpin.toml'
        $requirement = Get-Content -LiteralPath $file | Where-Object { $_ -cmatch '^[\s"'']*requires-kitpin' }
        if (-not $requirement) { return }
        $ErrorActionPreference = 'Continue'
        & $Binary -C $folder check-version 2>$null
        if ($LASTEXITCODE -ne 0) {
            Fail "$(& $Binary --version) does not meet ``$requirement`` in $file" 'nothing was installed; take a release (KITPIN_RELEASE) or a checkout that does'
        }
    }

    # Through the registry, which keeps entries such as %USERPROFILE%\bin unexpanded.
    function Set-UserPath([string]$Folder, [bool]$Present) {
        if (-not $onWindows) {
            if ($Present) { Say "Add $Folder to PATH in your profile; install.sh can do that." }
            return
        }
        $key = [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment')
        $old = $key.GetValue('Path', '', 'DoNotExpandEnvironmentNames').Split(';')
        if (($old -contains $Folder) -eq $Present) { return }
        $others = @($old | Where-Object { $_ -and $_ -ne $Folder })
        $key.SetValue('Path', ($(if ($Present) { @($Folder) + $others } else { $others }) -join ';'), 'ExpandString')
        # Setting any variable this way tells running programs that the environment has changed.
        [Environment]::SetEnvironmentVariable('KITPIN_INSTALLER', [NullString]::Value, 'User')
        if ($Present) { Say "Added $Folder to your PATH, for new terminals." }
    }

    function Install-Kitpin {
        $bin = $env:KITPIN_BIN_DIR
        if (-not $bin) { $bin = if ($onWindows) { Join-Path $env:LOCALAPPDATA 'Programs\kitpin' } else { Join-Path $HOME '.local/bin' } }
        $switches = @{}
        $rest = @()
        for ($index = 0; $index -lt $Words.Count; $index++) {
            switch -Regex ($Words[$index]) {
                '^--bin-dir$' { $bin = $Words[++$index] }
                '^--(add-to-path|only-kitpin|uninstall|help)$' { $switches[$Matches[1]] = $true }
                default { $rest += $_ }
            }
        }
        if ($switches['help']) { return Say 'usage: install.ps1 [--bin-dir DIR] [--add-to-path] [--only-kitpin] [--uninstall] [ARGUMENTS OF `kitpin install`]' }
        if (-not $bin) { Fail '--bin-dir has no value' 'name a folder after it' }
        $bin = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($bin)
        $kitpin = Join-Path $bin $program

        if ($switches['uninstall']) {
            if (Test-Path -LiteralPath $kitpin) { Remove-Item -LiteralPath $kitpin }
            Set-UserPath $bin $false
            return Say "Removed $kitpin. Installed packages stay in KITPIN_HOME; delete that folder to free their space."
        }

        $scratch = [IO.Directory]::CreateDirectory((Join-Path ([IO.Path]::GetTempPath()) ([IO.Path]::GetRandomFileName()))).FullName
        try {
            $binary = if ($env:KITPIN_RELEASE) {
                Get-Kitpin $scratch
            } elseif ($Checkout -and (Test-Path -LiteralPath (Join-Path $Checkout 'Cargo.toml'))) {
                Build-Kitpin
            } else {
                Fail 'there is neither a checkout to build nor a release to fetch' "run install.ps1 in a checkout, or set KITPIN_RELEASE to a release's address or folder"
            }
            Assert-SuitsProject $binary $rest
            [void][IO.Directory]::CreateDirectory($bin)
            Copy-Item -LiteralPath $binary -Destination "$kitpin.new" -Force
            Move-Item -LiteralPath "$kitpin.new" -Destination $kitpin -Force
        } finally {
            Remove-Item -LiteralPath $scratch -Recurse -Force
        }
        Say "Installed $(& $kitpin --version) as $kitpin"
        if ($switches['add-to-path']) {
            Set-UserPath $bin $true
        } elseif (-not (Get-Command kitpin -ErrorAction SilentlyContinue)) {
            Say 'That folder is not on PATH; --add-to-path puts it there.'
        }

        $ErrorActionPreference = 'Continue'
        $onlyYes = "$rest" -in '-y', '--yes' -and -not (Test-Path kitpin.toml)
        if ($switches['only-kitpin'] -or $onlyYes) { return }
        if ($rest) { & $kitpin install @rest } else { & $kitpin }
    }

    $global:LASTEXITCODE = 0
    try {
        Install-Kitpin
    } catch {
        Say "error: $($_.Exception.Message)"
        $global:LASTEXITCODE = 1
    }
    # `exit` would close the window of a user who piped this in.
    if ($Checkout) { exit $LASTEXITCODE }
} @($args | ForEach-Object { $_ -join ',' }) $PSScriptRoot
