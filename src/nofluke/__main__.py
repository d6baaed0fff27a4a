from nofluke.cli import main

main()
