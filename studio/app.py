"""For `streamlit run studio/app.py`."""

from juryroom_studio.shell import main

main()
