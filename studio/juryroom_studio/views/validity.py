"""Validity: does the score mean what it claims?"""

import streamlit as st

st.title("Validity")
