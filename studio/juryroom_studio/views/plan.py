"""Plan: how many questions and labels a study needs."""

import streamlit as st

st.title("Plan")
