from pkgx.cli import main

main()
